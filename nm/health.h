/* health.h: whether the node's disks have room for more containers. They are judged by free
 * bytes, since a large disk that is 95% full still has plenty. */
#pragma once

#include "nm/node.h"

/* Tells the ResourceManager of each change. */
struct health *health_watch(struct node *node);
/* Accepts NULL. */
void health_free(struct health *health);

/* What is wrong, or "". It lives until the next check. */
const char *health_report(const struct health *health);
