/* layout.h: the local cluster's shape, which cluster.json in MR_HOME records so that any later
 * command can start one of its daemons again. */
#pragma once

#include "conf/conf.h"

/* Owns all that it points to. */
struct layout {
    int64_t nodes;
    bool is_on_demand;
    struct strings settings; /* key=value, for every daemon */
    int64_t vcores_per_node;
    int64_t task_memory_mb; /* the default, lowered so that a task fits */
    char *fingerprint;      /* of the build that started it */
    char *url;              /* that its nodes were told; NULL until then */
};

/* Fits `nodes` nodes to the machine. `assignments` are the user's -D, which `conf` includes. */
struct layout *layout_plan(const struct conf *conf, int64_t nodes,
                           const struct strings *assignments, bool is_on_demand);
void layout_free(struct layout *layout);
DEFINE_AUTO(layout, layout_free)

/* NULL if there is none, or it is damaged. */
struct layout *layout_load(void);
int layout_save(const struct layout *layout, struct error *err);
void layout_remove(void);

/* Whether this build would start it as it is. One that started on demand also follows the site
 * files. */
bool layout_is_current(const struct layout *layout, const struct conf *conf);
void layout_adopt(struct layout *layout, const struct conf *conf);
