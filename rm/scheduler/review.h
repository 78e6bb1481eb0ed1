/* review.h: looking after those for whom there is no room now.
 *
 * A review throws away the last one's plans and goes on down the fair order past the point where
 * room ran out. For each request it finds containers that should make way (make_room.h), or else
 * reserves room as it falls free (reserve.h). What it promises counts towards shares until it
 * ends, so it plans in the order that grants would have taken.
 *
 * Unlike a grant, a review takes time in proportion to the requests that wait. So reviews are
 * spaced by the work that they do: one follows every event on a small cluster, and on a large one
 * they take a small, fixed part of the time. */
#pragma once

#include <stddef.h>

#include "rm/scheduler/recall.h"
#include "rm/scheduler/scheduler.h"

struct ask;

/* Zeroed means empty. */
struct pointers {
    void **items;
    size_t count, capacity;
};

void pointers_add(struct pointers *list, void *item);

struct review {
    uint64_t number;
    int64_t due_ms;
    struct account *misplaced;
    bool is_unsettled; /* a change may have left someone over a limit, or unable to go on */

    /* What the last review left standing. */
    bool has_plans;
    struct account *holding;           /* accounts with reservations */
    struct sched_container *earmarked; /* its victims */
    uint64_t attempts;                 /* to find victims, ever */

    /* Within a review. */
    bool is_under_way;
    int64_t work;
    int64_t reservations_left, recalls_left[RECALL_KINDS];
    bool has_evicted;
    struct pointers asks;    /* promised something, or set aside */
    struct pointers victims; /* in the order taken */
    struct pointers nodes;   /* promised or reserved, once for each container */
};

/* Returns when to call it again even if nothing happens, or INT64_MAX. */
int64_t review_if_due(struct scheduler *scheduler);
void review_clear(struct review *review);
