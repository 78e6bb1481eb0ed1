/* install.h: where the rest of Bobbin is, found relative to the running program. */
#pragma once

#include "base/error.h"

/* A path under the prefix, such as "include". The caller frees it. */
char *install_path(const char *relative);

/* A helper program or module in libexec. The caller frees it. */
char *install_helper(const char *name);

/* Loads NAME.so from libexec for good, and returns its exported `symbol`; NULL on failure.
 * Libraries that are slow to load and seldom needed sit in modules, off the start-up path. */
const void *install_load_module(const char *name, const char *symbol, struct error *err);

#define MODULE_EXPORT __attribute__((visibility("default")))
