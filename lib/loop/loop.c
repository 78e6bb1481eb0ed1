#include "loop/loop.h"

#include <event2/event_struct.h>
#include <signal.h>
#include <stdbool.h>

#include "base/clock.h"

struct timer {
    struct event event;
    int64_t due_ms; /* 0 for at once */
    loop_fn *fire;
    void *arg;
};

struct event_base *loop_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    struct event_base *loop = event_base_new();
    if (!loop)
        out_of_memory();
    return loop;
}

static void on_timer(evutil_socket_t fd, short what, void *arg)
{
    struct timer *timer = arg;
    timer->fire(timer->arg);
}

struct timer *timer_new(struct event_base *loop, loop_fn *fire, void *arg)
{
    struct timer *timer = xmalloc(sizeof *timer);
    *timer = (struct timer){.fire = fire, .arg = arg};
    evtimer_assign(&timer->event, loop, on_timer, timer);
    return timer;
}

static int64_t due_after(int64_t ms)
{
    return ms > 0 ? clock_steady_ms() + ms : 0;
}

void timer_start(struct timer *timer, int64_t ms)
{
    timer->due_ms = due_after(ms);
    event_del(&timer->event);
    if (ms <= 0)
        event_active(&timer->event, EV_TIMEOUT, 0);
    else
        evtimer_add(&timer->event, (&(struct timeval){ms / 1000, ms % 1000 * 1000}));
}

void timer_start_within(struct timer *timer, int64_t ms)
{
    bool is_set = evtimer_pending(&timer->event, NULL);
    if (!is_set || due_after(ms) < timer->due_ms)
        timer_start(timer, ms);
}

void timer_stop(struct timer *timer)
{
    event_del(&timer->event);
}

void timer_free(struct timer *timer)
{
    if (timer)
        timer_stop(timer);
    free(timer);
}
