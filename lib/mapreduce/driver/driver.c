#include "mapreduce/engine/driver.h"

#include <stdio.h>

#include "base/text.h"
#include "mapreduce/api/escape.h"
#include "mapreduce/api/files.h"
#include "mapreduce/api/library.h"
#include "mapreduce/driver/plan.h"

struct command {
    struct session session;
    int argc;
    char **argv;
};

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *describe_entry(const struct mr_entry_ *entry)
{
    const struct mr_job *job = entry->job;
    AUTO_FREE char *usage = xformat("%s %s", entry->name, job->usage ? job->usage : "IN... OUT");
    return job->summary ? xformat("  %-24s  %s", usage, job->summary) : xformat("  %s", usage);
}

static int refuse_name(const struct session *session, const char *name, struct error *err)
{
    AUTO_STRINGS struct strings lines = {0};
    struct suggestion suggestion = {.typed = name};
    for (const struct mr_entry_ *entry = session->library->entries; entry; entry = entry->next) {
        if (entry->listed)
            strings_add_owned(&lines, describe_entry(entry));
        if (entry->listed && name)
            suggestion_offer(&suggestion, entry->name);
    }
    const char *label = session->call->label;
    if (lines.count == 0)
        return error_set(err, ERR_INVALID, "%s has only steps; add an MR_DRIVER to run them",
                         label);
    if (suggestion.best)
        return error_set(err, ERR_INVALID, "%s has no job called %s; did you mean %s?", label, name,
                         suggestion.best);
    qsort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    AUTO_FREE char *list = strings_join(&lines, "\n");
    if (name)
        return error_set(err, ERR_INVALID, "%s has no job called %s. It has:\n%s", label, name,
                         list);
    return error_set(err, ERR_INVALID, "name one of the jobs in %s:\n%s", label, list);
}

static const struct mr_entry_ *only_entry(const struct mr_library_ *library)
{
    const struct mr_entry_ *only = NULL;
    for (const struct mr_entry_ *entry = library->entries; entry; entry = entry->next) {
        if (entry->listed && only)
            return NULL;
        only = entry->listed ? entry : only;
    }
    return only;
}

/* Takes NAME off the arguments, if it is there. */
static int choose_entry(struct command *command, struct error *err)
{
    struct session *session = &command->session;
    const char *name = command->argc > 0 ? command->argv[0] : NULL;
    const struct mr_entry_ *named = name ? library_find(session->library, name) : NULL;
    if (named && named->listed) {
        session->entry = named;
        command->argc--;
        command->argv++;
        return 0;
    }
    session->entry = only_entry(session->library);
    return session->entry ? 0 : refuse_name(session, name, err);
}

static int run_entry(void *arg, struct error *err)
{
    struct command *command = arg;
    struct session *session = &command->session;
    const struct mr_job *job = session->entry->job;
    if (job->drive && session->host->detach)
        return error_set(err, ERR_INVALID,
                         "%s has a driver, which stays here to start one job after another, so it "
                         "cannot take --detach; run it in the background instead",
                         session->entry->name);
    if (job->drive) {
        job->drive(&session->api, command->argc, command->argv);
        return 0;
    }
    mr_plan *plan = plan_new(&session->api, session->entry->name);
    (job->configure ? job->configure : mr_paths)(plan, command->argc, command->argv);
    mr_submit(plan);
    return 0;
}

int driver_run(const struct driver_call *call, const struct driver_host *host, struct error *err)
{
    /* As in main, a NULL ends the arguments. */
    AUTO_FREE char **argv = xcalloc(call->arg_count + 1, sizeof *argv);
    for (size_t i = 0; i < call->arg_count; i++)
        argv[i] = call->args[i];
    struct command command = {{{plan_new}, call, host}, (int)call->arg_count, argv};
    struct session *session = &command.session;
    session->library = library_load(call->library, call->label, err);
    if (!session->library || choose_entry(&command, err) < 0)
        return -1;

    int result = escape_guard(run_entry, &command, err);
    bool is_untold = result < 0 && session->failed_status == 0;
    if (is_untold && session->has_submitted) {
        fprintf(stderr, "mr: %s\n", err->text);
        session->failed_status = EXIT_JOB_FAILED; /* a refusal would say that nothing ran */
    }
    file_calls_close_all();
    session_close(session);
    return session->failed_status ? session->failed_status : result;
}
