/* log.h: one line per event on stderr, from any thread, with no set-up.
 * Control characters are escaped, so users' text cannot forge a line. */
#pragma once

#include "base/alloc.h"

void log_line(const char *level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_info(...) log_line("INFO", __VA_ARGS__)
#define log_warn(...) log_line("WARN", __VA_ARGS__)
#define log_error(...) log_line("ERROR", __VA_ARGS__)
