/* work.h: what the MapReduce AppMaster and its task processes agree on.
 *
 * POST /v1/work      {"outcome"?} -> {"attempt"?}. The outcome has "id", "counters", a reduce's
 *                    "load" and, after a failure, "error", "position", "stderr", "is_final" and
 *                    "lost_map". With "is_last" the container takes no more. The attempt has "id",
 *                    "index", "try", "output_folder", "maps" (how many) and, for a map, "split".
 *                    Without one, exit.
 * POST /v1/progress  {"id", "progress", "status"}
 * GET  /v1/maps?from=N -> {"next", "nodes": {NODE: {"url", "outputs": [MAP, TRY, MAP, TRY...]}}}.
 *                    Waits for maps to finish. */
#pragma once

#include <inttypes.h>

#include "base/alloc.h"

#define TASK_PROGRAM "mr-task"

/* A map's output, in MR_APP_DIR. The caller frees it. */
static inline char *map_output_name(int64_t master_attempt, int64_t map, int64_t try)
{
    return xformat("map-%" PRId64 "-%" PRId64 "-%" PRId64, master_attempt, map, try);
}
