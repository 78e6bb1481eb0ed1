/* pins.h: spreading containers over CPUs, where the kernel will not cap their share. */
#pragma once

#include "nm/supervision/record.h"

struct pins;

/* Uses `count` of the allowed CPUs, or all if they are fewer, from index `first` and wrapping. */
struct pins *pins_new(const cpu_set_t *allowed, int64_t first, int64_t count);
/* Accepts NULL. */
void pins_free(struct pins *pins);

/* Sets `cpus` to the least busy ones, one for each vcore. */
void pins_choose(const struct pins *pins, struct confinement *confinement);

/* With 1 when a container takes its CPUs, and -1 when it leaves them. */
void pins_count(struct pins *pins, const struct confinement *confinement, int change);
