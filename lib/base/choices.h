/* choices.h: a filter given as a list of words, which match in any letter case. */
#pragma once

#include "base/error.h"
#include "base/strings.h"

/* Refuses a value that is not among the space-separated `choices`. */
int choices_check(const struct strings *values, const char *choices, struct error *err);

/* With no values, everything is included. */
bool choices_include(const struct strings *values, const char *value);
