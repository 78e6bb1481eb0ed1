#include "base/install.h"
#include "client/command.h"

static int become_daemon(struct args *args, struct error *err)
{
    AUTO_FREE char *name = xformat("mr-%s", args->command);
    AUTO_STRINGS struct strings command = {0};
    strings_add_owned(&command, install_helper(name));
    while (args->count > 0)
        strings_add(&command, args_shift(args));
    execv(command.items[0], command.items);
    return error_errno(err, "cannot run %s", command.items[0]);
}

#define DAEMON_HELP(name)                                                                          \
    "usage: mr " name " [-D KEY=VALUE]...\n"                                                       \
    "\n"                                                                                           \
    "Runs the daemon in the foreground, logging to stderr, until SIGTERM or Ctrl-C.\n"             \
    "`mr conf show` lists the keys.\n"

const struct command resourcemanager_command = {
    "resourcemanager",
    "run a ResourceManager in the foreground",
    DAEMON_HELP("resourcemanager"),
    become_daemon,
};

const struct command nodemanager_command = {
    "nodemanager",
    "run a NodeManager in the foreground",
    DAEMON_HELP("nodemanager"),
    become_daemon,
};
