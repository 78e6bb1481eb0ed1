/* values.h: the engine's half of <mr/value.h> and <mr/text.h>. */
#pragma once

#include <mr/job.h>

extern const struct mr_engine_ value_calls;

/* Escapes, saying that `who` emitted a `what` ("key" or "value") that is not of type `declared`. */
_Noreturn void escape_wrong_emit(const char *who, const char *what, mr_type declared,
                                 mr_value value);
