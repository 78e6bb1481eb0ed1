/* environment.h: the variables that a container starts with (docs/protocol.md, "A launch"). */
#pragma once

#include "nm/container/sandbox.h"

/* Appends PATH, HOME and the like, for launches that leave them out. */
void environment_find_defaults(struct strings *defaults);

/* Appends every variable, each name once. Nothing comes from the node's own environment. */
void environment_build(const struct sandbox *sandbox, const struct order *order,
                       struct strings *variables);
