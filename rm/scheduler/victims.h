/* victims.h: choosing the containers that make way for a waiting request.
 *
 * Victims are chosen afresh in each review, the last review's first. So a warned container is
 * killed only if its room has been needed all along, and is spared as soon as it is not. */
#pragma once

#include "rm/scheduler/container.h"

/* Finds enough victims for one more grant to the ask, and reserves the room that they will
 * leave. Returns how they are recalled; RECALL_NONE if it found too few, and took none. */
enum recall victims_make_room(struct ask *ask);

/* Takes victims where a change has left an account over its maximum, or an application unable
 * to go on. Returns whether any such trouble remains. */
bool victims_settle(struct scheduler *scheduler);

/* Ends a review: asks for, warns and preempts. Returns the next deadline, or INT64_MAX. */
int64_t victims_notify(struct scheduler *scheduler);

void victims_forget(struct sched_container *container);
