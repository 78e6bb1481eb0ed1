/* chain.h: the hidden folders through which chained jobs pass their output. */
#pragma once

#include "mapreduce/driver/plan.h"

/* The job whose output is that of the whole chain. */
struct plan *chain_end(const struct plan *plan);

/* Refuses now what the end of the chain would be refused for later, and sends this job's output
 * to a hidden folder near that one's, which is on storage that every node can reach. */
int chain_divert_output(struct plan *plan, struct error *err);

/* Call these for every job, chained or not. */
void chain_note_submitted(struct plan *plan);
void chain_note_ended(const struct plan *plan);

/* Once no job runs. If `succeeded`, a folder that no job has read becomes its chain's output, or
 * else fails the session. Otherwise all are removed. */
void chain_close_all(struct session *session, bool succeeded);
