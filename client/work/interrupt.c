#include "client/work/interrupt.h"

#include <signal.h>
#include <sys/eventfd.h>

#include "client/output.h"

enum {
    REPEAT_MS = 500,
};

struct interrupt {
    struct link *link;
    struct event *on_signal;
    struct sigaction before;
    struct timer *repeat;
    struct strings ids;
};

static int wake_fd = -1;
static volatile sig_atomic_t has_come;

/* Not libevent's own handler, which would also swallow the second Ctrl-C while a driver is busy. */
static void on_sigint(int number)
{
    has_come = true;
    eventfd_write(wake_fd, 1); /* NOLINT(bugprone-signal-handler): it is a plain write */
}

static void ignore_answer(const struct http_answer *answer, void *arg)
{
}

/* Again and again until the command ends, since the ResourceManager may be restarting. */
static void kill_all(void *arg)
{
    struct interrupt *interrupt = arg;
    for (size_t i = 0; i < interrupt->ids.count; i++) {
        AUTO_FREE char *path = xformat("/v1/apps/%s/kill", interrupt->ids.items[i]);
        http_send(interrupt->link->rm, &(struct http_call){EVHTTP_REQ_POST, path}, ignore_answer,
                  NULL);
    }
    timer_start(interrupt->repeat, REPEAT_MS);
}

static void on_woken(evutil_socket_t fd, short what, void *arg)
{
    say("Killing the job; press Ctrl-C to stop waiting for that");
    kill_all(arg);
}

struct interrupt *interrupt_catch(struct link *link)
{
    struct interrupt *interrupt = xcalloc(1, sizeof *interrupt);
    interrupt->link = link;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    interrupt->on_signal = event_new(link->loop, wake_fd, EV_READ, on_woken, interrupt);
    interrupt->repeat = timer_new(link->loop, kill_all, interrupt);
    if (wake_fd < 0 || !interrupt->on_signal || event_add(interrupt->on_signal, NULL) < 0)
        out_of_memory();
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = on_sigint, .sa_flags = SA_RESETHAND | SA_RESTART},
              &interrupt->before);
    return interrupt;
}

void interrupt_release(struct interrupt *interrupt)
{
    if (!interrupt)
        return;
    sigaction(SIGINT, &interrupt->before, NULL);
    event_free(interrupt->on_signal);
    timer_free(interrupt->repeat);
    close(take_fd(&wake_fd));
    strings_clear(&interrupt->ids);
    free(interrupt);
}

void interrupt_guard(struct interrupt *interrupt, const char *id)
{
    strings_add(&interrupt->ids, id);
    if (has_come)
        kill_all(interrupt);
}

bool interrupt_has_come(void)
{
    return has_come;
}
