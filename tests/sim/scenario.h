/* scenario.h: drawing a world at random. */
#pragma once

#include "tests/sim/world.h"

/* Fills in the limits, nodes, jobs and mishaps. Returns the first queues. */
struct queue_plan *scenario_draw(struct world *world);
/* The same tree with other shares and limits. */
struct queue_plan *scenario_redraw_queues(struct world *world);
size_t scenario_draw_leaf(struct world *world, const struct queue_plan *plan);
