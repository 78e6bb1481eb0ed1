#include "client/command.h"
#include "client/output.h"
#include "client/work/follow.h"
#include "mapreduce/engine/driver.h"
#include "protocol/ids.h"

static int run_logs(struct args *args, struct error *err)
{
    bool follows = false;
    const char *id = NULL, *container = NULL;
    const struct option_spec options[] = {
        {"follow", .flag = &follows},       {"f", .flag = &follows},
        {"container", .value = &container}, {"containerId", .value = &container},
        {"applicationId", .value = &id},    {0},
    };
    if (options_read(args, options, OPTIONS_ANYWHERE, err) < 0 ||
        args_expect(args, !id, !id, "an application's id", err) < 0)
        return -1;
    id = id ? id : args->items[0];
    if (app_id_parse(id, &(struct app_id){0}, err) < 0 ||
        (container && container_id_parse(container, &(struct container_id){0}, err) < 0))
        return -1;
    AUTO(link) *link = link_open_default(err);
    if (!link)
        return -1;

    AUTO(log_stream) *logs = log_stream_new(link, LOGS_LABELLED, container, follows);
    json_auto_t *view = follows ? follow_app(link, id, (struct follow_options){.logs = logs}, err)
                                : link_view(link, id, NULL, err);
    if (!view)
        return -1;
    if (log_stream_finish(logs, view, err) < 0)
        say("mr: %s", err->text);
    else if (log_stream_found_any(logs))
        return 0;
    else
        say("mr: there are no logs of %s: it has not started, or they have been removed",
            container ? container : id);
    return EXIT_JOB_FAILED;
}

const struct command logs_command = {
    "logs",
    "print an application's logs",
    "usage: mr logs APPLICATION [--follow] [--container ID]\n"
    "\n"
    "Prints each log that is not empty, under its name. The first container is the AppMaster's,\n"
    "and each task attempt has files of its own. --follow goes on until the application ends.\n",
    run_logs,
};
