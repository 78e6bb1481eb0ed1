#include "mapreduce/api/escape.h"

#include <assert.h>
#include <setjmp.h>

#include "base/text.h"

struct guard {
    jmp_buf target;
    struct error *err;
    struct guard *outer;
};

static _Thread_local struct guard *innermost;

int escape_guard(guarded_fn *body, void *arg, struct error *err)
{
    struct guard guard = {.err = err, .outer = innermost};
    volatile int result = -1;
    innermost = &guard;
    if (setjmp(guard.target) == 0)
        result = body(arg, err);
    innermost = guard.outer;
    return result;
}

struct error *escape_error(void)
{
    assert(innermost && "only the thread that the engine called may call the engine");
    return innermost->err;
}

void escape(void)
{
    longjmp(innermost->target, 1);
}

/* Messages quote the job's data, which may be any bytes. */
PRINTF_LIKE(2, 0)
static void set_error(enum error_kind kind, const char *format, va_list args)
{
    AUTO_FREE char *text = xvformat(format, args);
    AUTO_FREE char *printable = text_printable(text, TEXT_LINES);
    error_format(escape_error(), kind, "%s", printable);
}

void escape_misuse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_error(ERR_INVALID, format, args);
    va_end(args);
    escape();
}

void escape_failure(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_error(ERR_FAILED, format, args);
    va_end(args);
    escape();
}
