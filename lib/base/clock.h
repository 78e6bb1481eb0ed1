/* clock.h: time in milliseconds. */
#pragma once

#include <stdint.h>

/* For durations and deadlines: it never steps, and means nothing on another host. */
int64_t clock_steady_ms(void);

/* Since 1970, for people to read. Nothing expires by it. */
int64_t clock_wall_ms(void);
