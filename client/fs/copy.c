/* The commands that copy and move. A file is written under a hidden name, and takes its own only
 * once it is whole and on disk. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "client/fs/pour.h"
#include "client/fs/verbs.h"

static const struct spout standard_input = {STDIN_FILENO, "standard input"};

typedef int fill_fn(struct shell *shell, const void *source, struct spout to);
typedef int transfer_fn(struct shell *shell, const struct item *source, const struct item *target);

static int write_whole(struct shell *shell, const struct item *target, fill_fn *fill,
                       const void *source)
{
    if (item_is_folder(target))
        return shell_fail(shell, target->shown, strerror(EISDIR));

    /* Such as /dev/stdout, which is to be written to and never replaced. */
    bool is_in_place =
        !target->missing && (!S_ISREG(target->info.st_mode) ||
                             (target->is_link && (text_starts_with(target->location, "/dev/") ||
                                                  text_starts_with(target->location, "/proc/"))));
    AUTO_FREE char *folder = path_parent(target->location);
    AUTO_FREE char *draft = xformat("%s/.%d._COPYING_", folder, getpid());
    AUTO_CLOSE int fd = is_in_place ? open(target->location, O_WRONLY | O_APPEND | O_CLOEXEC)
                                    : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return shell_fail_errno(shell, target->shown);
    int result = fill(shell, source, (struct spout){fd, target->shown});
    if (is_in_place)
        return result;
    if (result == 0 && (fdatasync(fd) < 0 || rename(draft, target->location) < 0))
        result = shell_fail_errno(shell, target->shown);
    if (result < 0)
        unlink(draft);
    return result;
}

static int fill_from_input(struct shell *shell, const void *unused, struct spout to)
{
    return pour(shell, standard_input, to, INT64_MAX);
}

/* A copy is never open to more people than its original, and a script stays executable. */
static int fill_from_file(struct shell *shell, const void *source, struct spout to)
{
    const struct item *file = source;
    mode_t mask = umask(0);
    umask(mask);
    struct stat target;
    if (S_ISREG(file->info.st_mode) && fstat(to.fd, &target) == 0 && S_ISREG(target.st_mode))
        (void)fchmod(to.fd, (file->info.st_mode | S_IWUSR) & ACCESSPERMS & ~mask);
    return pour_file(shell, file, to);
}

static int check_vacant(struct shell *shell, const struct item *target)
{
    if (target->missing || shell_has(shell, "f"))
        return 0;
    return shell_fail(shell, target->shown, strerror(EEXIST));
}

static int check_apart(struct shell *shell, const struct item *source, const struct item *target)
{
    if (item_is(target, &source->info))
        return shell_fail(shell, source->shown, "Is both the source and the target");
    if (item_is_folder(source) && item_is_within(target->location, source))
        return shell_fail(shell, target->shown, "Is a subdirectory of the source");
    return 0;
}

static int copy(struct shell *shell, const struct item *source, const struct item *target);

static int copy_folder(struct shell *shell, const struct item *source, const struct item *target)
{
    AUTO_ITEMS children = {0};
    if (item_list(shell, source, &children) < 0)
        return -1;
    if (!item_is_folder(target) && mkdir(target->location, source->info.st_mode | S_IRWXU) < 0)
        return shell_fail_errno(shell, target->shown);
    int result = 0;
    for (size_t i = 0; i < children.count; i++) {
        const struct item *child = &children.items[i];
        AUTO_ITEM inner = item_child(target, basename(child->location));
        if (S_ISREG(child->info.st_mode) || item_is_folder(child))
            result |= copy(shell, child, &inner);
        else
            result = shell_fail(shell, child->shown, "Is neither a file nor a directory");
    }
    return result;
}

static int copy(struct shell *shell, const struct item *source, const struct item *target)
{
    if (check_apart(shell, source, target) < 0)
        return -1;
    if (item_is_folder(source) ? copy_folder(shell, source, target) < 0
                               : check_vacant(shell, target) < 0 ||
                                     write_whole(shell, target, fill_from_file, source) < 0)
        return -1;
    const struct timespec times[] = {source->info.st_atim, source->info.st_mtim};
    if (shell_has(shell, "p") && (chmod(target->location, source->info.st_mode & ACCESSPERMS) < 0 ||
                                  utimensat(AT_FDCWD, target->location, times, 0) < 0))
        return shell_fail_errno(shell, target->shown);
    return 0;
}

static int copy_and_remove(struct shell *shell, const struct item *source,
                           const struct item *target)
{
    if (fs_check_removable(shell, source) < 0 || copy(shell, source, target) < 0)
        return -1;
    struct error err;
    AUTO_FREE char *folder = path_parent(target->location);
    if (path_sync(folder, &err) < 0 || tree_remove(source->location, &err) < 0)
        return shell_fail_with(shell, &err);
    return 0;
}

static int move(struct shell *shell, const struct item *source, const struct item *target)
{
    if (source->is_hdfs != target->is_hdfs)
        return shell_fail(shell, source->shown, "Does not match target filesystem");
    if (check_vacant(shell, target) < 0 || check_apart(shell, source, target) < 0 ||
        fs_check_removable(shell, source) < 0)
        return -1;
    if (rename(source->location, target->location) == 0)
        return 0;
    return errno == EXDEV ? copy_and_remove(shell, source, target)
                          : shell_fail_errno(shell, target->shown);
}

/* The last argument is the target, unless it is the only one. */
static const char *take_target(struct shell *shell)
{
    return shell->args->count > 1 ? shell->args->items[--shell->args->count] : ".";
}

static bool reads_input(const struct shell *shell)
{
    return shell->args->count == 1 && strcmp(shell->args->items[0], "-") == 0;
}

static void transfer_all(struct shell *shell, enum uri_default from, enum uri_default to,
                         transfer_fn *transfer)
{
    AUTO_ITEM target = {0};
    if (item_find(shell, take_target(shell), to, &target) < 0)
        return;
    if (from == URI_LOCAL && reads_input(shell)) {
        if (check_vacant(shell, &target) == 0)
            write_whole(shell, &target, fill_from_input, NULL);
        return;
    }
    AUTO_ITEMS sources = {0};
    items_gather(shell, shell->args->items, shell->args->count, from, &sources);
    if (sources.count > 1 && !item_is_folder(&target)) {
        shell_fail(shell, target.shown,
                   target.missing ? strerror(target.missing) : "Is not a directory");
        return;
    }
    for (const struct item *source = sources.items; source < sources.items + sources.count;
         source++) {
        const char *name = basename(source->location);
        AUTO_ITEM inner = item_child(&target, strcmp(name, "..") == 0 ? "." : name);
        transfer(shell, source, item_is_folder(&target) ? &inner : &target);
    }
}

void fs_put(struct shell *shell)
{
    transfer_all(shell, URI_LOCAL, URI_DEFAULT_FS, copy);
}

void fs_move_from_local(struct shell *shell)
{
    transfer_all(shell, URI_LOCAL, URI_DEFAULT_FS, copy_and_remove);
}

void fs_get(struct shell *shell)
{
    transfer_all(shell, URI_DEFAULT_FS, URI_LOCAL, copy);
}

void fs_cp(struct shell *shell)
{
    transfer_all(shell, URI_DEFAULT_FS, URI_DEFAULT_FS, copy);
}

void fs_mv(struct shell *shell)
{
    transfer_all(shell, URI_DEFAULT_FS, URI_DEFAULT_FS, move);
}

static int merge_file(struct shell *shell, const struct item *item)
{
    const struct spout *to = shell->state;
    struct stat draft;
    if (item_is_folder(item) || item_is_checksum(item) ||
        (fstat(to->fd, &draft) == 0 && item_is(item, &draft)) ||
        (item->info.st_size == 0 && shell_has(shell, "skip-empty-file")))
        return 0;
    if (pour_file(shell, item, *to) < 0)
        return -1;
    if (shell_has(shell, "nl") && fd_write_all(to->fd, "\n", 1) < 0)
        return shell_fail_errno(shell, to->shown);
    return 0;
}

static int fill_from_all(struct shell *shell, const void *source, struct spout to)
{
    const struct items *sources = source;
    int result = 0;
    shell->state = &to;
    for (const struct item *item = sources->items; item < sources->items + sources->count; item++)
        result |= item_is_folder(item) ? shell_visit_children(shell, item, merge_file)
                                       : merge_file(shell, item);
    shell->state = NULL;
    return result;
}

void fs_getmerge(struct shell *shell)
{
    AUTO_ITEM target = {0};
    AUTO_ITEMS sources = {0};
    if (item_find(shell, take_target(shell), URI_LOCAL, &target) < 0)
        return;
    items_gather(shell, shell->args->items, shell->args->count, URI_DEFAULT_FS, &sources);
    if (shell->status == 0)
        write_whole(shell, &target, fill_from_all, &sources);
}

void fs_append(struct shell *shell)
{
    AUTO_ITEM target = {0};
    AUTO_ITEMS sources = {0};
    if (item_find(shell, take_target(shell), URI_DEFAULT_FS, &target) < 0)
        return;
    if (!reads_input(shell))
        items_gather(shell, shell->args->items, shell->args->count, URI_LOCAL, &sources);
    if (shell->status != 0)
        return;
    AUTO_CLOSE int fd = open(target.location, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    struct spout to = {fd, target.shown};
    if (fd < 0) {
        shell_fail_errno(shell, target.shown);
        return;
    }
    if (reads_input(shell))
        fill_from_input(shell, NULL, to);
    for (size_t i = 0; i < sources.count; i++)
        pour_file(shell, &sources.items[i], to);
    if (fdatasync(fd) < 0 && errno != EINVAL)
        shell_fail_errno(shell, target.shown);
}
