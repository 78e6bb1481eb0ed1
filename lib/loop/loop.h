/* loop.h: a process's event loop, and timers on it. Everything is for the loop's thread only. */
#pragma once

#include <event2/event.h>

#include "base/alloc.h"

/* Also ignores SIGPIPE, which libevent leaves to us. */
struct event_base *loop_new(void);
DEFINE_AUTO(event_base, event_base_free)

typedef void loop_fn(void *arg);

struct timer;

struct timer *timer_new(struct event_base *loop, loop_fn *fire, void *arg);

/* Fires once, `ms` from now, in place of any earlier setting. With 0, it fires after the
 * callbacks that are already due, which makes one batch of their effects. */
void timer_start(struct timer *timer, int64_t ms);
/* The same, unless it is already set to fire sooner. */
void timer_start_within(struct timer *timer, int64_t ms);
void timer_stop(struct timer *timer);

/* Accepts NULL, and may be called from the timer's own callback. */
void timer_free(struct timer *timer);
