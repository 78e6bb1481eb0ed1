/* queue.h: the accounts of queues and their users, as plans and applications come and go. */
#pragma once

#include "rm/scheduler/account.h"
#include "rm/scheduler/scheduler.h"

struct queue {
    struct account account;
    const struct queue_spec *spec;
    const char *name;
    bool is_leaf;
    double guaranteed_mb, guaranteed_vcores;
    struct resources maximum;
    struct user *users;         /* those with applications here */
    int64_t applications;       /* beneath it too */
    struct resources pending;   /* in this queue itself */
    int64_t pending_containers; /* likewise */
};

struct user {
    struct account account;
    struct queue *queue;
    char *name;
    struct sched_app *apps;
    UT_hash_handle hh;
};

struct queues {
    struct queue_plan *plan;
    struct queue **all; /* in the plan's order */
};

static inline struct queue *queue_of(const struct account *account)
{
    return CONTAINER_OF(account, struct queue, account);
}

struct queue *queues_root(const struct queues *queues);
struct queue *queues_get(const struct queues *queues, const struct queue_spec *spec);
/* There must be no applications. */
void queues_clear(struct queues *queues);

/* Attaches and detaches an application's account, with all that it holds but its admission. */
void queue_enter(struct queue *queue, const char *user_name, struct sched_app *app);
void queue_leave(struct sched_app *app);

/* A copy to read that user's use and limits from, whether or not they have any application here. */
struct account queue_user_account(const struct queue *queue, const char *user_name);
