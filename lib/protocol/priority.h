/* priority.h: an application's priority as people write it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A whole number, or one of Hadoop's VERY_LOW to VERY_HIGH. `origin` is the key or option. */
int priority_parse(const char *text, const char *origin, int64_t *priority, struct error *err);
