#include "nm/enforce/systemd.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/strings.h"
#include "nm/supervision/kernel_files.h"

enum {
    MOVE_TIMEOUT_MS = 5000,
};

bool systemd_is_running(void)
{
    return access("/run/systemd/system", F_OK) == 0;
}

/* Unlike systemd-run, busctl leaves us running when it fails. It prints why to our log. */
static int request_scope(const char *scope, struct error *err)
{
    AUTO_FREE char *line =
        xformat("busctl --quiet --timeout=%dms --%s call org.freedesktop.systemd1 "
                "/org/freedesktop/systemd1 org.freedesktop.systemd1.Manager StartTransientUnit "
                "ssa(sv)a(sa(sv)) %s fail 3 PIDs au 1 %d Delegate b true CollectMode s "
                "inactive-or-failed 0",
                MOVE_TIMEOUT_MS, geteuid() == 0 ? "system" : "user", scope, getpid());
    AUTO_STRINGS struct strings command = {0};
    strings_add_split(&command, line, ' ');
    AUTO_FREE char *user_bus = xformat("XDG_RUNTIME_DIR=/run/user/%u", geteuid());

    pid_t pid;
    int status = 0;
    errno = posix_spawnp(&pid, "busctl", NULL, NULL, command.items, (char *[]){user_bus, NULL});
    if (errno)
        return error_errno(err, "cannot run busctl");
    waitpid(pid, &status, 0);
    return status == 0 ? 0 : error_set(err, ERR_FAILED, "systemd gave it no scope");
}

int systemd_enter_scope(const char *prefix, struct error *err)
{
    AUTO_FREE char *scope = xformat("%s-%d.scope", prefix, getpid());
    if (request_scope(scope, err) < 0)
        return -1;
    /* The answer comes before the move. */
    for (int64_t end_ms = clock_steady_ms() + MOVE_TIMEOUT_MS; clock_steady_ms() < end_ms;) {
        AUTO_FREE char *groups = kernel_read_process(getpid(), "cgroup");
        if (groups && strstr(groups, scope))
            return 0;
        poll(NULL, 0, 1);
    }
    return error_set(err, ERR_FAILED, "systemd did not start %s", scope);
}
