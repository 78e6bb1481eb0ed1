#include "container/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>

#include "base/install.h"
#include "logs/log_folder.h"

enum {
    PASSED_COUNT = SUPERVISOR_LOGS_FD + 1,
};

/* What each becomes in the supervisor is its index. */
struct passed {
    int fds[PASSED_COUNT];
};

static void close_passed(struct passed *passed)
{
    for (int i = 0; i < PASSED_COUNT; i++)
        close_if_open(&passed->fds[i]);
}

static int open_log(int folder, const char *name)
{
    return openat(folder, name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* The numbers of these are all above PASSED_COUNT: the daemon's first descriptors never close. */
static int open_passed(int *fds, const struct plan *plan, const char *control_path,
                       const char *log_folder, struct error *err)
{
    if ((fds[STDIN_FILENO] = plan_write(plan, err)) < 0 ||
        (fds[SUPERVISOR_LOGS_FD] = log_folder_claim(log_folder, err)) < 0)
        return -1;
    if ((fds[STDOUT_FILENO] = open_log(fds[SUPERVISOR_LOGS_FD], "stdout")) < 0 ||
        (fds[STDERR_FILENO] = open_log(fds[SUPERVISOR_LOGS_FD], "stderr")) < 0)
        return error_errno(err, "cannot make logs in %s", log_folder);
    /* Open for writing too, so that the supervisor sees no hang-up when the node dies. */
    if (mkfifo(control_path, 0600) < 0 ||
        (fds[SUPERVISOR_CONTROL_FD] = open(control_path, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
        return error_errno(err, "cannot make %s", control_path);
    return 0;
}

static int spawn(const int *fds, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < PASSED_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, PASSED_COUNT);

    /* In a session of its own, a Ctrl-C meant for the node does not reach it. */
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigdefault(&attributes, &all);

    AUTO_FREE char *program = install_helper("mr-supervisor");
    int failure =
        posix_spawn(NULL, program, &actions, &attributes, (char *[]){program, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure ? error_errno(err, "cannot run %s", program) : 0;
}

int spawn_supervisor(const struct plan *plan, const char *control_path, const char *log_folder,
                     struct error *err)
{
    __attribute__((cleanup(close_passed))) struct passed passed = {{-1, -1, -1, -1, -1}};
    if (open_passed(passed.fds, plan, control_path, log_folder, err) < 0)
        return -1;
    AUTO_CLOSE int control = supervisor_connect(control_path);
    if (control < 0)
        return error_errno(err, "cannot open %s", control_path);
    return spawn(passed.fds, err) < 0 ? -1 : take_fd(&control);
}

int supervisor_connect(const char *control_path)
{
    return open(control_path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}
