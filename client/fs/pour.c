#include "client/fs/pour.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/files.h"

int pour(struct shell *shell, struct spout from, struct spout to, int64_t limit)
{
    static char buffer[256 << 10];
    for (ssize_t got = 1; got > 0 && limit > 0; limit -= got) {
        got = TEMP_FAILURE_RETRY(read(from.fd, buffer, MIN(sizeof buffer, (size_t)limit)));
        if (got < 0)
            return shell_fail_errno(shell, from.shown);
        if (fd_write_all(to.fd, buffer, (size_t)got) < 0)
            return shell_fail_errno(shell, to.shown);
    }
    return 0;
}

int pour_open(struct shell *shell, const struct item *file)
{
    if (item_is_folder(file))
        return shell_fail(shell, file->shown, strerror(EISDIR));
    int fd = open(file->location, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? shell_fail_errno(shell, file->shown) : fd;
}

int pour_file(struct shell *shell, const struct item *file, struct spout to)
{
    struct stat target;
    if (fstat(to.fd, &target) == 0 && S_ISREG(target.st_mode) && item_is(file, &target))
        return shell_fail(shell, file->shown, "Is both the source and the target");
    AUTO_CLOSE int fd = pour_open(shell, file);
    return fd < 0 ? -1 : pour(shell, (struct spout){fd, file->shown}, to, INT64_MAX);
}
