/* keys.h: the table of known settings (keys.def), and the reading of their values. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum conf_id {
#define KEY(id, ...) CONF_##id,
#include "conf/keys.def"
#undef KEY
    CONF_KEY_COUNT
};

/* Daemons' keys that are not in the table, since they end in names of the administrator's own. */
#define QUEUE_KEY_PREFIX "yarn.scheduler.capacity."
#define CONF_QUEUE_FILE "capacity-scheduler.json"
#define NODE_RESOURCE_KEY_PREFIX "yarn.nodemanager.resource-type."

enum conf_owner {
    CONF_FOR_SITE, /* read by daemons; a job cannot set it */
    CONF_FOR_JOB,
};

enum conf_type {
    CONF_TEXT,
    CONF_CHOICE,
    CONF_BOOLEAN,
    CONF_INTEGER,
    CONF_BYTES,  /* takes k, m, g, t, p */
    CONF_MILLIS, /* takes ms, s, m, h, d */
    CONF_FRACTION,
};

struct conf_key {
    const char *name;
    enum conf_owner owner;
    struct {
        enum conf_type type;
        int64_t min, max;
        const char *choices; /* joined by | */
    } value;
    const char *fallback;
    const char *help;
    const char *older_name;
};

extern const struct conf_key conf_keys[CONF_KEY_COUNT];

/* By present or older name, in any letter case. NULL if unknown. */
const struct conf_key *conf_key_find(const char *name);

/* The known name that `name` looks like a mistyping of, or NULL. */
const char *conf_key_suggest(const char *name);

/* What the key accepts, such as "a whole number from 1 to 32". The caller frees it. */
char *conf_key_describe(const struct conf_key *key);

union conf_value {
    int64_t integer; /* also a boolean, and the index of a choice */
    double fraction;
};

int conf_key_parse(const struct conf_key *key, const char *text, union conf_value *value,
                   struct error *err);
