#include "base/install.h"
#include "client/command.h"
#include "client/output.h"

static int run_hadoop_home(struct args *args, struct error *err)
{
    if (args_expect(args, 0, 0, "nothing", err) < 0)
        return -1;
    AUTO_FREE char *home = install_helper("hadoop");
    if (access(home, F_OK) < 0)
        return error_errno(err, "Bobbin is not installed whole: %s", home);
    puts(home);
    return 0;
}

const struct command hadoop_home_command = {
    "hadoop-home",
    "print a folder to use as HADOOP_HOME",
    "usage: export HADOOP_HOME=$(mr hadoop-home); export PATH=$HADOOP_HOME/bin:$PATH\n"
    "\n"
    "Its bin/hadoop, hdfs, mapred and yarn are `mr` under those names. They print Hadoop's log\n"
    "lines, and take a path with no scheme to be in hdfs:///.\n",
    run_hadoop_home,
};
