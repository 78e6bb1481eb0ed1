/* attempt.h: one search for the victims of one grant (make_room.h). */
#pragma once

#include "rm/scheduler/container.h"

struct attempt {
    struct scheduler *scheduler;
    const struct ask *ask;
    enum recall recall;
    bool takes_masters;
    int tries_left;
    const struct account *over_limit; /* where victims are wanted; NULL when it is on a node */
};

bool attempt_may_take(const struct attempt *attempt, const struct sched_container *container);

/* What the account would hold with the plans so far and this grant. */
struct resources attempt_wanted_under(const struct attempt *attempt, const struct account *account);

/* Does it hold any of what `room` lacks of `wanted`? */
bool container_eases(const struct sched_container *container, struct resources wanted,
                     struct resources room);
