/* alloc.h: allocation that cannot fail, and variables that their scope releases. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#define PRINTF_LIKE(format_index, first_argument)                                                  \
    __attribute__((format(printf, format_index, first_argument)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Running out of memory ends the process, so callers do not check. */
_Noreturn void out_of_memory(void);
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xformat(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvformat(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* Initialise these where they are declared, and do not mix them with goto. */
#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_if_open)))

/* After DEFINE_AUTO(conf, conf_free), `AUTO(conf) *c = conf_new();` is freed by its scope. */
#define AUTO(type) __attribute__((cleanup(auto_release_##type))) struct type
#define DEFINE_AUTO(type, release)                                                                 \
    static inline void auto_release_##type(struct type **object)                                   \
    {                                                                                              \
        if (*object)                                                                               \
            release(*object);                                                                      \
    }

/* Hands a scoped pointer over: yields its value and leaves NULL behind. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_if_open(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
