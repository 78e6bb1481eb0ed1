#include <string.h>
#include <time.h>

#include "base/choices.h"
#include "base/text.h"
#include "client/command.h"
#include "client/output.h"
#include "client/work/follow.h"
#include "client/work/summary.h"
#include "protocol/ids.h"
#include "protocol/priority.h"

static json_t *time_text(json_int_t ms)
{
    char text[32] = "";
    struct tm local;
    if (ms > 0 && localtime_r(&(time_t){ms / 1000}, &local))
        strftime(text, sizeof text, "%F %T", &local);
    return json_string(text);
}

static int compare_starts(const void *a, const void *b)
{
    json_int_t first = json_get_int(*(json_t *const *)a, "startedTime");
    json_int_t second = json_get_int(*(json_t *const *)b, "startedTime");
    return first != second ? (first > second) - (first < second)
                           : strcmp(json_get_string(*(json_t *const *)a, "id"),
                                    json_get_string(*(json_t *const *)b, "id"));
}

/* YARN calls a job that failed FINISHED, which is not what people look for. */
static const char *shown_state(const json_t *app)
{
    const char *outcome = json_get_string(app, "finalStatus");
    return strcmp(outcome, "UNDEFINED") == 0 ? json_get_string(app, "state") : outcome;
}

static void print_list(const json_t *apps)
{
    size_t count = json_array_size(apps);
    AUTO_FREE json_t **sorted = xcalloc(count + 1, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(apps, i);
    qsort(sorted, count, sizeof(json_t *), compare_starts);

    json_auto_t *rows = json_pack("[[s, s, s, s, s, s, s, s]]", "ID", "STATE", "PROGRESS",
                                  "STARTED", "TIME", "USER", "QUEUE", "NAME");
    for (json_t **app = sorted; *app; app++) {
        json_array_append_new(
            rows,
            json_pack("[s, s, o, o, s, s, s, s]", json_get_string(*app, "id"), shown_state(*app),
                      json_textf("%d%%", (int)json_number_value(json_object_get(*app, "progress"))),
                      time_text(json_get_int(*app, "startedTime")),
                      text_duration(json_get_int(*app, "elapsedTime")).text,
                      json_get_string(*app, "user"), json_get_string(*app, "queue"),
                      json_get_string(*app, "name")));
    }
    output_table(rows);
}

static int list(struct args *args, struct error *err)
{
    bool as_json = false, wants_all = false;
    const char *states = NULL, *types = "";
    const struct option_spec options[] = {
        {"json", .flag = &as_json},    {"all", .flag = &wants_all},
        {"states", .value = &states},  {"appStates", .value = &states},
        {"appTypes", .value = &types}, {0},
    };
    if (options_read(args, options, OPTIONS_ANYWHERE, err) < 0 ||
        args_expect(args, 0, 0, "", err) < 0)
        return -1;
    AUTO_STRINGS struct strings wanted = {0};
    if (states && !wants_all && strcasecmp(states, "ALL") != 0)
        strings_add_split(&wanted, states, ',');
    if (choices_check(&wanted,
                      "NEW NEW_SAVING SUBMITTED ACCEPTED RUNNING FINISHED SUCCEEDED FAILED KILLED",
                      err) < 0)
        return -1;
    AUTO_FREE char *types_text = http_escape(types);
    AUTO_FREE char *path = xformat("/ws/v1/cluster/apps?states=%s&applicationTypes=%s",
                                   states || wants_all ? "" : LINK_UNFINISHED_STATES, types_text);
    AUTO(link) *link = link_open_default(err);
    json_auto_t *reply = link ? link_get(link, path, err) : NULL;
    if (!reply)
        return -1;
    json_auto_t *listed = rest_items(reply, "apps", "app"), *apps = json_array();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *app = json_array_get(listed, i);
        if (choices_include(&wanted, shown_state(app)) ||
            choices_include(&wanted, json_get_string(app, "state")))
            json_array_append(apps, app);
    }
    if (as_json)
        output_json(apps);
    else
        print_list(apps);
    if (!as_json && !states && !wants_all && json_array_size(apps) == 0 && output_flush(err) == 0)
        say("Nothing is running; --all lists the finished ones too");
    return 0;
}

/* Checks the ids before a cluster is started to look for them. */
static struct link *open_for_ids(struct args *args, const struct option_spec *options, size_t max,
                                 struct error *err)
{
    if (options_read(args, options, OPTIONS_ANYWHERE, err) < 0 ||
        args_expect(args, 1, max, "an application's id", err) < 0)
        return NULL;
    for (size_t i = 0; i < args->count; i++) {
        if (app_id_parse(args->items[i], &(struct app_id){0}, err) < 0)
            return NULL;
    }
    return link_open_default(err);
}

static void add_row(json_t *rows, const char *label, json_t *stolen_text)
{
    json_auto_t *text = stolen_text;
    if (json_string_length(text) > 0)
        json_array_append_new(rows, json_pack("[s, O]", label, text));
}

static void print_status(const json_t *view)
{
    static const char *const members[][2] = {
        {"Application", "id"},  {"Name", "name"},
        {"Type", "type"},       {"User", "user"},
        {"Queue", "queue"},     {"Node label", "label"},
        {"State", "state"},     {"Final status", "final_status"},
        {"Waiting", "pending"},
    };
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        add_row(rows, members[i][0], json_incref(json_object_get(view, members[i][1])));

    AUTO_FREE char *detail = summary_progress(view);
    add_row(rows, "Progress",
            json_textf("%d%%%s%s",
                       (int)(100 * json_number_value(json_object_get(view, "progress"))),
                       detail ? ": " : "", detail ? detail : ""));
    if (json_get_int(view, "priority") != 0)
        add_row(rows, "Priority", json_textf("%lld", json_get_int(view, "priority")));
    json_int_t preempted =
        json_get_int(view, "preempted_tasks") + json_get_int(view, "preempted_masters");
    if (preempted > 0)
        add_row(rows, "Preempted", json_textf("%lld container%s", preempted, plural(preempted)));
    add_row(rows, "Started", time_text(json_get_int(view, "started")));
    add_row(rows, "Finished", time_text(json_get_int(view, "finished")));
    if (!view_is_final(view))
        add_row(rows, "Containers",
                json_textf("%lld, with %lld MB and %lld vcore%s, the AppMaster's included",
                           json_get_int(view, "containers"), json_get_int(view, "memory_mb"),
                           json_get_int(view, "vcores"), plural(json_get_int(view, "vcores"))));
    add_row(rows, "Output",
            json_incref(json_object_get(json_object_get(view, "report"), "output")));
    output_table(rows);

    AUTO_FREE char *diagnostics = text_printable(json_get_string(view, "diagnostics"), TEXT_LINES);
    if (*diagnostics)
        printf("\n%s\n", diagnostics);
    summary_print_counters(stdout, view);
}

static int status(struct args *args, struct error *err)
{
    bool as_json = false;
    const struct option_spec options[] = {{"json", .flag = &as_json}, {0}};
    AUTO(link) *link = open_for_ids(args, options, 1, err);
    json_auto_t *view = link ? link_view(link, args->items[0], NULL, err) : NULL;
    if (!view)
        return -1;
    (as_json ? output_json : print_status)(view);
    return 0;
}

static int kill_one(struct link *link, const char *id, struct error *err)
{
    json_auto_t *before = link_kill(link, id, err);
    json_auto_t *view = before ? follow_app(link, id, (struct follow_options){0}, err) : NULL;
    if (!view)
        return -1;
    const char *outcome = json_get_string(view, "final_status");
    if (view_is_final(before) || strcmp(outcome, "KILLED") != 0)
        say("%s had already ended: %s", id, outcome);
    else
        say("%s was %s", id, json_get_string(view, "diagnostics"));
    return 0;
}

static int kill_apps(struct args *args, struct error *err)
{
    AUTO(link) *link = open_for_ids(args, NULL, SIZE_MAX, err);
    int result = link ? 0 : -1;
    for (size_t i = 0; link && i < args->count; i++) {
        struct error failure;
        if (kill_one(link, args->items[i], &failure) == 0)
            continue;
        if (result < 0)
            say("mr: %s", err->text);
        *err = failure;
        result = -1;
    }
    return result;
}

static int wait_for(struct args *args, struct error *err)
{
    bool is_verbose = false;
    const struct option_spec options[] = {{"verbose", .flag = &is_verbose}, {0}};
    AUTO(link) *link = open_for_ids(args, options, SIZE_MAX, err);
    int result = link ? 0 : -1;
    for (size_t i = 0; link && i < args->count; i++) {
        json_auto_t *view =
            follow_app(link, args->items[i], (struct follow_options){true, is_verbose}, err);
        if (!view)
            return -1;
        summary_say(view);
        result = result ? result : summary_exit_status(view);
    }
    return result;
}

/* Takes the id and one more word. Options come first, since that word may be -1. */
static int read_change(struct args *args, const char *what, struct error *err)
{
    if (options_read(args, NULL, OPTIONS_FIRST, err) < 0 || args_expect(args, 2, 2, what, err) < 0)
        return -1;
    return app_id_parse(args->items[0], &(struct app_id){0}, err);
}

static int change(const char *id, const char *member, json_t *stolen_value, struct error *err)
{
    json_auto_t *body = json_pack("{s:o}", member, stolen_value);
    AUTO_FREE char *path = xformat("/v1/apps/%s/%s", id, member);
    AUTO(link) *link = link_open_default(err);
    json_auto_t *reply =
        link ? link_call(link, &(struct http_call){EVHTTP_REQ_POST, path, body}, err) : NULL;
    if (!reply)
        return -1;
    say("%s is in queue %s, with priority %lld", id, json_get_string(reply, "queue"),
        json_get_int(reply, "priority"));
    return 0;
}

static int move(struct args *args, struct error *err)
{
    if (read_change(args, "an application's id and a queue", err) < 0)
        return -1;
    return change(args->items[0], "queue", json_text(args->items[1]), err);
}

static int set_priority(struct args *args, struct error *err)
{
    int64_t priority;
    if (read_change(args, "an application's id and a priority", err) < 0 ||
        priority_parse(args->items[1], "the priority", &priority, err) < 0)
        return -1;
    return change(args->items[0], "priority", json_integer(priority), err);
}

/* Hadoop's spellings: -appId ID -changeQueue Q or -updatePriority N, and -movetoqueue ID -queue Q.
 */
static int change_as_yarn_does(struct args *args, struct error *err)
{
    if (args_expect(args, 3, 3, "an application's id, and what to change", err) < 0)
        return -1;
    struct args rest = {(char *[]){args->items[0], args->items[2]}, 2, args->command};
    const char *option = args->items[1];
    if (strcmp(option, "-updatePriority") == 0)
        return set_priority(&rest, err);
    if (strcmp(option, "-changeQueue") == 0 || strcmp(option, "-queue") == 0)
        return move(&rest, err);
    return error_set(err, ERR_INVALID, "there is no option %s; see `mr application --help`",
                     option);
}

static int run_application(struct args *args, struct error *err)
{
    static const struct verb verbs[] = {{"list", list},
                                        {"status", status},
                                        {"kill", kill_apps},
                                        {"wait", wait_for},
                                        {"move", move},
                                        {"priority", set_priority},
                                        {"appId", change_as_yarn_does},
                                        {"movetoqueue", change_as_yarn_does}};
    return verb_run(verbs, COUNT_OF(verbs), args, err);
}

const struct command application_command = {
    "application",
    "list, inspect, kill, wait for or move applications",
    "usage: mr application list [--all] [--states S,...] [--json]\n"
    "       mr application status ID [--json]\n"
    "       mr application kill ID...\n"
    "       mr application wait ID... [--verbose]\n"
    "       mr application move ID QUEUE\n"
    "       mr application priority ID N\n"
    "\n"
    "`list` shows those that have not ended, unless --all. The states are ACCEPTED, RUNNING,\n"
    "SUCCEEDED, FAILED and KILLED. `kill` returns when nothing of the application is left. `wait`\n"
    "exits as the command that submitted it would have.\n"
    "`move` takes its containers along. A higher priority goes first.\n",
    run_application,
};
