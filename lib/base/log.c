#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"

void log_line(const char *level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvformat(format, args);
    va_end(args);

    int64_t now = clock_wall_ms();
    time_t seconds = now / 1000;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &(struct tm){0}));

    AUTO_FREE char *line = text_printable(message, TEXT_ONE_LINE);
    dprintf(STDERR_FILENO, "%s.%03dZ %s %s: %s\n", stamp, (int)(now % 1000), level,
            program_invocation_short_name, line);
}
