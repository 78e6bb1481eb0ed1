/* scheduler.h: who gets which container, and where. Events come in through these calls, and
 * decisions go out from scheduler_run. There is no I/O, clock or JSON here, so the
 * ResourceManager, the simulator and the tests all drive the same code.
 *
 * Each `owner` is the caller's own object, handed back with decisions. */
#pragma once

#include "base/error.h"
#include "protocol/resources.h"

enum {
    SCHED_MAX_ASKS = 64,
    SCHED_MASTER_ASK = -1, /* stands for the AppMaster's own container */
};

struct scheduler;
struct sched_node;
struct sched_app;
struct sched_container;

struct sched_limits {
    struct resources minimum, maximum; /* of one container */
};

struct scheduler *scheduler_new(const struct sched_limits *limits);
/* Frees the nodes, applications and containers that remain. */
void scheduler_free(struct scheduler *scheduler);

/* Copies `name`. */
struct sched_node *sched_node_add(struct scheduler *scheduler, const char *name,
                                  struct resources capacity, void *owner);
/* Its containers must have been released. */
void sched_node_remove(struct sched_node *node);
/* What its containers are charged, which leaves out each AppMaster's first vcore. */
struct resources sched_node_used(const struct sched_node *node);

/* Sizes here and below have been rounded and checked against the limits by the caller. */
struct sched_submission {
    const char *user;
    const char *queue; /* NULL if it named none */
    struct resources master;
    struct resources largest_task; /* zero if it will ask for none */
};

/* NULL if it is refused. Copies the strings. */
struct sched_app *sched_app_add(struct scheduler *scheduler,
                                const struct sched_submission *submission, void *owner,
                                struct error *err);
/* Its containers must have been released. */
void sched_app_remove(struct sched_app *app);
const char *sched_app_queue(const struct sched_app *app);

/* Asks for an AppMaster's container, when the application has no container. It is granted only
 * while every admitted application could still place its largest task. */
void sched_app_ask_master(struct sched_app *app);

struct sched_ask {
    struct resources size;
};

/* Sets how many more containers are wanted for one ask; lower numbers are served first.
 * `ask` counts only at a number's first use since the last sched_app_cancel. */
void sched_app_ask(struct sched_app *app, int number, const struct sched_ask *ask, int64_t wanted);
/* Forgets every ask, the one for an AppMaster too. */
void sched_app_cancel(struct sched_app *app);

/* Why it does not get what it wants: the binding limit, its present use and the key that
 * changes it. The caller frees it; NULL if it waits for nothing. */
char *sched_app_explain(const struct sched_app *app);

/* The container's processes are gone, and its room is free. Frees `container`. */
void sched_container_release(struct sched_container *container);

struct sched_grant {
    struct sched_container *container;
    void *app, *node; /* their owners */
    int ask;
    struct resources size;
};

/* None of these may call the scheduler. */
struct sched_listener {
    /* Returns the container's owner. */
    void *(*granted)(void *arg, const struct sched_grant *grant);
    /* Another application has more right to this container's room. Said once. */
    void (*owed)(void *arg, void *container);
    void *arg;
};

/* Decides all that the events so far allow. Returns the time at which to call it again even
 * if nothing happens, or INT64_MAX. */
int64_t scheduler_run(struct scheduler *scheduler, int64_t now_ms,
                      const struct sched_listener *listener);

struct sched_totals {
    struct resources capacity, used, pending;
    int64_t containers, pending_containers;
};

struct sched_totals scheduler_totals(const struct scheduler *scheduler);
