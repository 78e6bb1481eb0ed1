/* compile.h: a user's .c job as a shared object, kept under MR_HOME until it or any header of
 * the user's or ours that it includes changes. One that links other code is compiled each time. */
#pragma once

#include "base/error.h"

/* The object's path, for the caller to free; NULL on failure. The compiler speaks to stderr. */
char *compile_job(const char *source, struct error *err);
