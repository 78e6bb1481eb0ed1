/* patience.h: room is not held back for ever behind something that may never end.
 *
 * A hold that sees no progress for a period is lifted for as long again. The period then
 * doubles, so that in the end a hold outlasts any container that does end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FIRST_PATIENCE_MS = 60000,
    MAX_DOUBLINGS = 20,
};

/* Zeroed means fresh. */
struct patience {
    uint64_t review; /* the last in which it held */
    int64_t began_ms, progress_ms;
    int64_t lifted_until_ms;
    int doublings;
};

static inline bool patience_is_lifted(const struct patience *patience, int64_t now_ms)
{
    return patience->doublings > 0 && now_ms < patience->lifted_until_ms;
}

/* Records that it holds in this review. */
static inline void patience_hold(struct patience *patience, uint64_t review, int64_t now_ms)
{
    int64_t period_ms = (int64_t)FIRST_PATIENCE_MS << patience->doublings;
    if (patience->review == 0 || patience->review + 1 < review) {
        patience->began_ms = patience->progress_ms = now_ms;
        if (now_ms > patience->lifted_until_ms + period_ms)
            patience->doublings = 0; /* the last trouble is long over */
    } else if (now_ms - patience->progress_ms >= period_ms) {
        patience->lifted_until_ms = now_ms + period_ms;
        patience->doublings += patience->doublings < MAX_DOUBLINGS;
    }
    patience->review = review;
}

/* Only the end of a container that the hold found running is progress. */
static inline void patience_note_end(struct patience *patience, int64_t granted_ms, int64_t now_ms)
{
    if (granted_ms <= patience->began_ms)
        patience->progress_ms = now_ms;
}
