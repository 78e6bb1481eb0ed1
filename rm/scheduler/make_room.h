/* make_room.h: finding the containers that should make way for one waiting request. */
#pragma once

#include "rm/scheduler/container.h"

/* Takes enough victims for one more grant to the ask, and reserves the room that they will leave.
 * If it has no such right or finds too few, it takes none. */
bool make_room(struct ask *ask, enum recall recall);
