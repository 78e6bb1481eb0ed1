/* countables.h: countable things such as GPUs, by name, as settings and messages have them. */
#pragma once

#include "conf/conf.h"

enum {
    COUNTABLE_MAX_NAME_BYTES = 32,
};

/* Adds NAME: count to `counts`, or refuses either. `origin` is the key or option that gave them. */
int countables_add(json_t *counts, const char *name, const char *count, const char *origin,
                   struct error *err);

/* {NAME: count} for the keys that are `gpu_key` with any name in place of "gpu". NULL on failure.
 */
json_t *countables_from_conf(const struct conf *conf, enum conf_id gpu_key, struct error *err);

bool countable_name_is_valid(const char *name);
