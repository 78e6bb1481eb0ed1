/* escape.h: leaving a job's code when it fails, or when an engine call that it made does.
 *
 * Jobs check no results, so such a failure jumps straight back to escape_guard. Whatever the
 * frames in between own must therefore be reachable from outside them. One thread only. */
#pragma once

#include "base/error.h"

typedef int guarded_fn(void *arg, struct error *err);

/* Returns what `body` does, or -1 with `err` set if something escaped from it. Guards nest. */
int escape_guard(guarded_fn *body, void *arg, struct error *err);

/* The innermost guard's error, for calls that may have to escape:
 * if (write_it(escape_error()) < 0) escape(); */
struct error *escape_error(void);
_Noreturn void escape(void);

/* Escapes with ERR_INVALID: the job broke a rule, and would break it again. */
_Noreturn void escape_misuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* Escapes with ERR_FAILED: this is mr_fail. */
_Noreturn void escape_failure(const char *format, ...) PRINTF_LIKE(1, 2);
