/* scripts.h: the files that a command names, which must go with it to each task's folder. */
#pragma once

#include "client/work/bundle.h"

/* Adds those in the caller's folder that `bundle` lacks, and rewrites the words that would not
 * find theirs. `files` are the values of -files and -file. */
int scripts_ship(struct strings *words, const struct strings *files, struct bundle *bundle,
                 struct error *err);
