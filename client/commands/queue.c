#include <string.h>

#include "base/text.h"
#include "client/cluster/link.h"
#include "client/command.h"
#include "client/output.h"

/* Each parent is followed by its children. */
static void flatten(json_t *queue, json_t *list)
{
    json_auto_t *children = rest_items(queue, "queues", "queue");
    json_object_del(queue, "queues");
    json_array_append(list, queue);
    for (size_t i = 0; i < json_array_size(children); i++)
        flatten(json_array_get(children, i), list);
}

static json_t *fetch_queues(struct args *args, size_t min, bool *as_json, struct error *err)
{
    const struct option_spec options[] = {{"json", .flag = as_json}, {0}};
    if (options_read(args, options, OPTIONS_ANYWHERE, err) < 0 ||
        args_expect(args, min, 1, "a queue's name", err) < 0)
        return NULL;
    AUTO(link) *link = link_open_default(err);
    json_auto_t *reply = link ? link_get(link, "/ws/v1/cluster/scheduler", err) : NULL;
    if (!reply)
        return NULL;
    json_t *list = json_array();
    flatten(json_object_get(json_object_get(reply, "scheduler"), "schedulerInfo"), list);
    return list;
}

static json_t *find_queue(const json_t *queues, const char *name, struct error *err)
{
    size_t i;
    json_t *queue;
    json_array_foreach (queues, i, queue) {
        if (strcmp(json_get_string(queue, "queueName"), name) == 0 ||
            strcmp(json_get_string(queue, "queuePath"), name) == 0)
            return queue;
    }
    error_format(err, ERR_NOT_FOUND, "there is no queue \"%s\"; `mr queue list` shows them", name);
    return NULL;
}

static double number(const json_t *queue, const char *member)
{
    return json_number_value(json_object_get(queue, member));
}

static json_t *percent(const json_t *queue, const char *member)
{
    return json_textf("%.4g%%", number(queue, member));
}

static json_t *count(const json_t *queue, const char *member)
{
    return json_textf("%lld", json_get_int(queue, member));
}

static bool is_beneath(const json_t *queue, const json_t *top)
{
    const char *path = json_get_string(queue, "queuePath"),
               *stem = json_get_string(top, "queuePath");
    size_t length = strlen(stem);
    return strncmp(path, stem, length) == 0 && (path[length] == '.' || path[length] == '\0');
}

static int list(struct args *args, struct error *err)
{
    bool as_json = false;
    json_auto_t *queues = fetch_queues(args, 0, &as_json, err), *chosen = json_array();
    bool wants_all = args->count == 0 || strcmp(args->items[0], "all") == 0;
    const json_t *top =
        queues ? find_queue(queues, wants_all ? "root" : args->items[0], err) : NULL;
    if (!top)
        return -1;
    json_auto_t *rows = json_pack("[[s, s, s, s, s, s, s, s]]", "QUEUE", "STATE", "GUARANTEE",
                                  "MAXIMUM", "USED", "APPLICATIONS", "CONTAINERS", "PENDING");
    size_t i;
    json_t *queue;
    json_array_foreach (queues, i, queue) {
        if (!is_beneath(queue, top))
            continue;
        json_array_append(chosen, queue);
        json_array_append_new(
            rows, json_pack("[s, s, o, o, o, o, o, o]", json_get_string(queue, "queuePath"),
                            json_get_string(queue, "state"), percent(queue, "absoluteCapacity"),
                            percent(queue, "absoluteMaxCapacity"),
                            percent(queue, "absoluteUsedCapacity"), count(queue, "numApplications"),
                            count(queue, "numContainers"), count(queue, "pendingContainers")));
    }
    if (as_json)
        output_json(chosen);
    else
        output_table(rows);
    return 0;
}

static void add_size(json_t *rows, const char *label, const json_t *size, const char *note)
{
    json_int_t vcores = json_get_int(size, "vCores");
    json_array_append_new(
        rows, json_pack("[s, o]", label,
                        json_textf("%lld MB and %lld vcore%s%s", json_get_int(size, "memory"),
                                   vcores, plural(vcores), note)));
}

static void add_leaf_rows(json_t *rows, const json_t *queue)
{
    static const char *const limits[][3] = {
        {"Most applications", "maxApplications", ""},
        {"Most at once", "maxParallelApps", ""},
        {"User limit", "userLimitFactor", " times the guarantee"},
        {"Default lifetime", "defaultApplicationLifetime", " s"},
        {"Maximum lifetime", "maxApplicationLifetime", " s"},
    };
    json_auto_t *always =
        json_pack("[[s, s], [s, o], [s, s]]", "Order", json_get_string(queue, "orderingPolicyInfo"),
                  "Default priority", count(queue, "defaultPriority"), "Preemptable",
                  json_is_true(json_object_get(queue, "preemptionDisabled")) ? "no" : "yes");
    json_array_extend(rows, always);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        double limit = number(queue, limits[i][1]);
        if (limit > 0)
            json_array_append_new(rows, json_pack("[s, o]", limits[i][0],
                                                  json_textf("%.10g%s", limit, limits[i][2])));
    }
}

static void print_status(const json_t *queue)
{
    const json_t *effective = json_object_get(queue, "effectiveResources");
    AUTO_FREE char *guarantee =
        xformat(" (%.4g%% of the cluster)", number(queue, "absoluteCapacity"));
    AUTO_FREE char *used = xformat(" in %lld container%s", json_get_int(queue, "numContainers"),
                                   plural(json_get_int(queue, "numContainers")));
    AUTO_FREE char *pending =
        xformat(" in %lld container%s", json_get_int(queue, "pendingContainers"),
                plural(json_get_int(queue, "pendingContainers")));
    json_auto_t *rows =
        json_pack("[[s, s], [s, s], [s, o]]", "Queue", json_get_string(queue, "queuePath"), "State",
                  json_get_string(queue, "state"), "Applications", count(queue, "numApplications"));
    add_size(rows, "Guarantee", json_object_get(effective, "minimum"), guarantee);
    add_size(rows, "Maximum", json_object_get(effective, "maximum"), "");
    add_size(rows, "Used", json_object_get(queue, "resourcesUsed"), used);
    add_size(rows, "Pending", json_object_get(queue, "resourcesPending"), pending);
    if (json_object_get(queue, "orderingPolicyInfo"))
        add_leaf_rows(rows, queue);
    output_table(rows);
}

static int status(struct args *args, struct error *err)
{
    bool as_json = false;
    json_auto_t *queues = fetch_queues(args, 1, &as_json, err);
    const json_t *queue = queues ? find_queue(queues, args->items[0], err) : NULL;
    if (!queue)
        return -1;
    (as_json ? output_json : print_status)(queue);
    return 0;
}

static int run_queue(struct args *args, struct error *err)
{
    static const struct verb verbs[] = {{"list", list}, {"status", status}};
    return verb_run(verbs, COUNT_OF(verbs), args, err);
}

const struct command queue_command = {
    "queue",
    "list or inspect the scheduler's queues",
    "usage: mr queue list [PARENT] [--json]\n"
    "       mr queue status QUEUE [--json]\n"
    "\n"
    "`list` gives each queue's guarantee, maximum and use as parts of the cluster, and how many\n"
    "containers it holds and waits for. Queues are described in capacity-scheduler.json.\n",
    run_queue,
};
