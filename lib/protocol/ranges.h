/* ranges.h: a set of task indexes or container numbers, written as "3,17-20". */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Zeroed means empty. The ranges are in order, and do not touch. */
struct ranges {
    struct range {
        int64_t first, last;
    } * items;
    size_t count;
};

#define AUTO_RANGES __attribute__((cleanup(ranges_clear))) struct ranges

/* Quickest when each comes after those before it. */
void ranges_add(struct ranges *set, int64_t first, int64_t last);
void ranges_clear(struct ranges *set);
bool ranges_has(const struct ranges *set, int64_t index);
int64_t ranges_size(const struct ranges *set);

/* Adds the indexes in `text`, none of which may pass `max`. */
int ranges_parse(struct ranges *set, const char *text, int64_t max, struct error *err);
/* The caller frees it. */
char *ranges_format(const struct ranges *set);
