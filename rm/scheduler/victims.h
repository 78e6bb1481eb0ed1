/* victims.h: the containers whose room a review wants back, and telling their owners.
 *
 * Victims are chosen afresh in each review, the last review's first. So a warned container is
 * killed only if its room has been needed all along, and is spared as soon as it is not. */
#pragma once

#include "rm/scheduler/container.h"
#include "rm/scheduler/review.h"

bool victims_can_be_killed(const struct scheduler *scheduler);

/* Adds to the review's victims. Ranks stay as they are, so a walk through the order can go on. */
void victims_take(struct sched_container *container, enum recall recall);
/* Takes one back. */
void victims_spare(struct review *review, size_t index);
/* Each acts on the victims from index `first` on: takes them back, or makes them count. */
void victims_spare_since(struct review *review, size_t first);
void victims_confirm_since(struct review *review, size_t first);

/* Ends a review: asks for, warns and preempts. Returns the next deadline, or INT64_MAX. */
int64_t victims_notify(struct scheduler *scheduler);

/* Takes it off the list of the last review's victims. */
void victims_forget(struct sched_container *container);
