/* window.h: reading a file piece by piece, with every length checked before it is used. */
#pragma once

#include "mapreduce/record/bytes.h"
#include "storage/storage.h"

struct window {
    char *path;
    struct storage_reader *file;
    int64_t size;
    int64_t position;
    size_t limit;      /* on one piece */
    size_t read_ahead; /* the least that one read asks for */
    struct buffer held;
    int64_t held_from;
};

/* `planned_size` is a file_range's `file_size`. Close the window even if this fails. */
int window_open(struct window *window, const char *location, int64_t planned_size, size_t limit,
                struct error *err);
void window_close(struct window *window);

const char *window_fetch(struct window *window, int64_t size, struct error *err);

/* The next `size` bytes, padded, which live until the next call. NULL on failure. */
static inline const char *window_take(struct window *window, int64_t size, struct error *err)
{
    uint64_t skip = (uint64_t)(window->position - window->held_from);
    if (UNLIKELY(skip >= window->held.size || (uint64_t)size > window->held.size - skip))
        return window_fetch(window, size, err);
    window->position += size;
    return window->held.data + skip;
}

int window_take_vint(struct window *window, int64_t *number, struct error *err);
/* Takes a vint, and then that many bytes. */
int window_take_sized(struct window *window, struct slice *bytes, struct error *err);

/* Each fills `err`, naming the file and the offset, and returns -1. */
int window_damaged(const struct window *window, int64_t offset, const char *what,
                   struct error *err);
int window_too_large(const struct window *window, int64_t offset, struct error *err);
