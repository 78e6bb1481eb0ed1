/* The commands that make and remove names. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "client/fs/verbs.h"

static int make_folder(struct shell *shell, const struct item *item)
{
    struct error err;
    if (!shell_has(shell, "p"))
        return mkdir(item->location, 0777) < 0 ? shell_fail_errno(shell, item->shown) : 0;
    if (!item->missing && !item_is_folder(item))
        return shell_fail(shell, item->shown, "Is not a directory");
    return folder_make(item->location, 0777, &err) < 0 ? shell_fail_errno(shell, item->shown) : 0;
}

void fs_mkdir(struct shell *shell)
{
    shell_visit_names(shell, make_folder);
}

static int touch(struct shell *shell, const struct item *item)
{
    if (item->missing ? mknod(item->location, S_IFREG | 0666, 0) < 0
                      : utimensat(AT_FDCWD, item->location, NULL, 0) < 0)
        return shell_fail_errno(shell, item->shown);
    return 0;
}

void fs_touch(struct shell *shell)
{
    shell_visit_names(shell, touch);
}

static int touch_empty(struct shell *shell, const struct item *item)
{
    if (item_is_folder(item))
        return shell_fail(shell, item->shown, strerror(EISDIR));
    if (!item->missing && item->info.st_size > 0)
        return shell_fail(shell, item->shown, "Not a zero-length file");
    return touch(shell, item);
}

void fs_touchz(struct shell *shell)
{
    shell_visit_names(shell, touch_empty);
}

int fs_check_removable(struct shell *shell, const struct item *item)
{
    if (!item_is_folder(item) || item->is_link)
        return 0;
    struct error ignored;
    AUTO_FREE char *hdfs_root =
        item->is_hdfs ? uri_locate(shell->conf, "hdfs:///", URI_LOCAL, &ignored) : NULL;
    AUTO_FREE char *home = uri_hdfs_home();
    AUTO_FREE char *hdfs_home = hdfs_root ? path_join(hdfs_root, home + 1) : NULL;
    const struct passwd *user = getpwuid(geteuid());
    const char *const kept[] = {"/", hdfs_root, hdfs_home, getenv("HOME"),
                                user ? user->pw_dir : NULL};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        if (kept[i] && *kept[i] == '/' && item_is_within(kept[i], item))
            return shell_fail(shell, item->shown,
                              "Refusing to remove the root, or your home directory");
    }
    return 0;
}

static int remove_item(struct shell *shell, const struct item *item)
{
    struct error err;
    if (item_is_folder(item) && !item->is_link && !shell_has(shell, "r") && !shell_has(shell, "R"))
        return shell_fail(shell, item->shown, strerror(EISDIR));
    if (fs_check_removable(shell, item) < 0)
        return -1;

    /* A name that ends in ".." would stop leading anywhere halfway through. */
    AUTO_FREE char *real = item->is_link ? NULL : realpath(item->location, NULL);
    if (tree_remove(real ? real : item->location, &err) < 0)
        return shell_fail_with(shell, &err);
    AUTO_FREE char *safe = text_printable(item->shown, TEXT_ONE_LINE);
    printf("Deleted %s\n", safe);
    return 0;
}

void fs_rm(struct shell *shell)
{
    AUTO_ITEMS matches = {0};
    for (size_t i = 0; i < shell->args->count; i++) {
        if (shell_has(shell, "f"))
            items_match(shell, shell->args->items[i], URI_DEFAULT_FS, &matches);
        else
            items_gather(shell, &shell->args->items[i], 1, URI_DEFAULT_FS, &matches);
    }
    for (size_t i = 0; i < matches.count; i++)
        remove_item(shell, &matches.items[i]);
}

static int remove_empty(struct shell *shell, const struct item *item)
{
    if (!item_is_folder(item))
        return shell_fail(shell, item->shown, "Is not a directory");
    if (rmdir(item->location) == 0 ||
        (errno == ENOTEMPTY && shell_has(shell, "-ignore-fail-on-non-empty")))
        return 0;
    return shell_fail_errno(shell, item->shown);
}

void fs_rmdir(struct shell *shell)
{
    shell_visit_matches(shell, remove_empty);
}
