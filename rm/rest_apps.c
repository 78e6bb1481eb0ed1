/* Live applications and those in history both come here as summaries (view.h). */
#include <event2/buffer.h>
#include <string.h>
#include <sys/param.h>

#include "base/choices.h"
#include "base/clock.h"
#include "rm/rest.h"
#include "rm/store.h"
#include "rm/view.h"

/* YARN's name for each member of a summary that it has too. */
static const struct {
    const char *theirs, *ours;
    bool while_live; /* it is -1 afterwards */
} members[] = {
    {"id", "id"},
    {"user", "user"},
    {"name", "name"},
    {"queue", "queue"},
    {"priority", "priority"},
    {"appNodeLabelExpression", "label"},
    {"numNonAMContainerPreempted", "preempted_tasks"},
    {"numAMContainerPreempted", "preempted_masters"},
    {"state", "state"},
    {"finalStatus", "final_status"},
    {"applicationType", "type"},
    {"diagnostics", "diagnostics"},
    {"diagnostics", "pending"},
    {"startedTime", "started"},
    {"finishedTime", "finished"},
    {"amHostHttpAddress", "master_node"},
    {"memorySeconds", "memory_seconds"},
    {"vcoreSeconds", "vcore_seconds"},
    {"allocatedMB", "memory_mb", true},
    {"allocatedVCores", "vcores", true},
    {"runningContainers", "containers", true},
};

static json_t *app_json(const json_t *summary)
{
    struct app_id id = {0};
    app_id_parse(json_get_string(summary, "id"), &id, &(struct error){0});
    json_int_t finished = json_get_int(summary, "finished");
    json_int_t elapsed = (finished ? finished : clock_wall_ms()) - json_get_int(summary, "started");
    json_t *app =
        json_pack("{s:f, s:I, s:I, s:s, s:s, s:b}", "progress",
                  100 * json_number_value(json_object_get(summary, "progress")), "clusterId",
                  (json_int_t)id.cluster, "elapsedTime", MAX(elapsed, 0), "applicationTags", "",
                  "trackingUI", "UNASSIGNED", "unmanagedApplication", false);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i].while_live && finished)
            json_object_set_new(app, members[i].theirs, json_integer(-1));
        else
            json_object_set(app, members[i].theirs, json_object_get(summary, members[i].ours));
    }
    return app;
}

struct period {
    int64_t begin, end;
};

struct listing {
    struct http_request *request;
    struct strings states, final_statuses, types;
    const char *user, *queue, *name;
    struct period started, finished;
    int64_t limit;
    int64_t count;
    struct evbuffer *apps; /* as text, since all of history would be a huge tree */
    json_t *live;          /* ids, as keys: one of these may reach history before we read that */
};

static void listing_free(struct listing *listing)
{
    strings_clear(&listing->states);
    strings_clear(&listing->final_statuses);
    strings_clear(&listing->types);
    evbuffer_free(listing->apps);
    json_decref(listing->live);
    free(listing);
}
DEFINE_AUTO(listing, listing_free)

static int read_period(const struct http_request *request, const char *begin, const char *end,
                       struct period *period, struct error *err)
{
    *period = (struct period){0, INT64_MAX};
    if (http_query_int(request, begin, &period->begin, err) < 0 ||
        http_query_int(request, end, &period->end, err) < 0)
        return -1;
    return period->begin <= period->end ? 0
                                        : error_set(err, ERR_INVALID, "%s is after %s", begin, end);
}

static int read_filters(struct listing *listing, struct error *err)
{
    const struct http_request *request = listing->request;
    http_query_list(request, "states", &listing->states);
    http_query_list(request, "state", &listing->states);
    http_query_list(request, "finalStatus", &listing->final_statuses);
    http_query_list(request, "applicationTypes", &listing->types);
    listing->user = http_query(request, "user");
    listing->queue = http_query(request, "queue");
    listing->name = http_query(request, "name");
    if (choices_check(&listing->states,
                      "NEW NEW_SAVING SUBMITTED ACCEPTED RUNNING FINISHED FAILED KILLED",
                      err) < 0 ||
        choices_check(&listing->final_statuses, "UNDEFINED SUCCEEDED FAILED KILLED ENDED", err) <
            0 ||
        read_period(request, "startedTimeBegin", "startedTimeEnd", &listing->started, err) < 0 ||
        read_period(request, "finishedTimeBegin", "finishedTimeEnd", &listing->finished, err) < 0 ||
        http_query_int(request, "limit", &listing->limit, err) < 0)
        return -1;
    return listing->limit > 0 ? 0 : error_set(err, ERR_INVALID, "limit must be at least 1");
}

static bool has_text(const json_t *summary, const char *member, const char *wanted)
{
    return !wanted || !*wanted || strcmp(json_get_string(summary, member), wanted) == 0;
}

static bool is_within(const json_t *summary, const char *member, struct period period)
{
    json_int_t time = json_get_int(summary, member);
    return period.begin <= time && time <= period.end;
}

static bool wants_more(const struct listing *listing)
{
    return listing->count < listing->limit;
}

static bool consider(void *arg, const json_t *summary)
{
    struct listing *listing = arg;
    if (!json_object_get(listing->live, json_get_string(summary, "id")) &&
        choices_include(&listing->states, json_get_string(summary, "state")) &&
        choices_include(&listing->final_statuses, json_get_string(summary, "final_status")) &&
        choices_include(&listing->types, json_get_string(summary, "type")) &&
        has_text(summary, "user", listing->user) && has_text(summary, "queue", listing->queue) &&
        has_text(summary, "name", listing->name) &&
        is_within(summary, "started", listing->started) &&
        is_within(summary, "finished", listing->finished)) {
        json_auto_t *app = app_json(summary);
        AUTO_FREE char *text = json_compact(app);
        evbuffer_add_printf(listing->apps, "%s%s", listing->count++ ? "," : "", text);
    }
    return wants_more(listing);
}

static void send_listing(void *arg, const struct error *err)
{
    AUTO(listing) *listing = arg;
    if (err) {
        http_reply_error(listing->request, err);
        return;
    }
    struct evbuffer *reply = http_reply_buffer(listing->request);
    evbuffer_add_printf(reply, "{\"apps\":{%s", listing->count ? "\"app\":[" : "");
    evbuffer_add_buffer(reply, listing->apps);
    evbuffer_add_printf(reply, "%s}}", listing->count ? "]" : "");
    http_reply_written(listing->request);
}

int rest_apps(struct http_request *request, struct error *err)
{
    struct rm *rm = request->context;
    AUTO(listing) *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){
        .request = request, .limit = INT64_MAX, .apps = evbuffer_new(), .live = json_object()};
    if (!listing->apps)
        out_of_memory();
    if (read_filters(listing, err) < 0)
        return -1;

    for (const struct app *app = rm->apps; app && wants_more(listing); app = app->hh.next) {
        json_auto_t *summary = view_summary(app);
        consider(listing, summary);
        json_object_set_new(listing->live, app->name.text, json_true());
    }
    const struct strings *states = &listing->states;
    if (wants_more(listing) &&
        (choices_include(states, "FINISHED") || choices_include(states, "FAILED") ||
         choices_include(states, "KILLED")))
        store_scan(rm->store, consider, send_listing, TAKE(listing));
    else
        send_listing(TAKE(listing), NULL);
    return 0;
}

static void send_app(void *arg, json_t *summary, const struct error *err)
{
    if (summary)
        http_reply(arg, json_pack("{s:o}", "app", app_json(summary)));
    else
        http_reply_error(arg, err);
}

int rest_app(struct http_request *request, struct error *err)
{
    struct rm *rm = request->context;
    const char *id = request->params.items[0];
    if (app_id_parse(id, &(struct app_id){0}, err) < 0)
        return -1;
    const struct app *app = app_find(rm, id);
    json_auto_t *summary = app ? view_summary(app) : NULL;
    if (summary)
        send_app(request, summary, NULL);
    else
        store_find(rm->store, id, send_app, request);
    return 0;
}
