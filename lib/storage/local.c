/* Names and folders on a local or shared POSIX file system. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/files.h"
#include "storage/storage.h"

#define LABEL_ATTRIBUTE "user.bobbin.label"
#define READ_BY_ALL (S_IRUSR | S_IRGRP | S_IROTH)

char *storage_canonical(const char *location, struct error *err)
{
    char *canonical = realpath(location, NULL);
    if (!canonical)
        error_format_errno(err, "cannot find %s", location);
    return canonical;
}

/* Returns -1 with errno set. */
static int stat_at(int folder, const char *name, struct storage_info *info)
{
    struct stat found;
    *info = (struct storage_info){.kind = STORAGE_UNREACHABLE};
    if (fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    info->is_link = S_ISLNK(found.st_mode);
    if (info->is_link && fstatat(folder, name, &found, 0) < 0)
        return -1;
    info->kind = S_ISREG(found.st_mode)   ? STORAGE_FILE
                 : S_ISDIR(found.st_mode) ? STORAGE_FOLDER
                                          : STORAGE_SPECIAL;
    info->is_public = (found.st_mode & READ_BY_ALL) == READ_BY_ALL;
    info->owner = found.st_uid;
    info->size = found.st_size;
    info->identity = (struct storage_identity){found.st_dev, found.st_ino};
    return 0;
}

int storage_stat(const char *location, struct storage_info *info, struct error *err)
{
    if (stat_at(AT_FDCWD, location, info) < 0)
        return error_errno(err, "cannot %s %s", info->is_link ? "follow the link" : "read",
                           location);
    return 0;
}

bool storage_exists(const char *location)
{
    return lstat(location, &(struct stat){0}) == 0;
}

int storage_check_readable(const char *location, struct error *err)
{
    return access(location, R_OK) < 0 ? error_errno(err, "cannot read %s", location) : 0;
}

int storage_check_writable(const char *folder, struct error *err)
{
    if (access(folder, R_OK | W_OK | X_OK) < 0)
        return error_errno(err, "cannot write in %s", folder);
    return 0;
}

void storage_entries_add(struct storage_entries *entries, char *name, struct storage_info info)
{
    if (entries->count == entries->capacity) {
        entries->capacity = 2 * entries->capacity + 8;
        entries->items = xreallocarray(entries->items, entries->capacity, sizeof *entries->items);
    }
    struct storage_entry *entry = &entries->items[entries->count++];
    entry->name = name;
    entry->info = info;
}

void storage_entries_clear(struct storage_entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].name);
    free(entries->items);
    *entries = (struct storage_entries){0};
}

/* A large folder's entries are looked at by several threads, which also hides the latency of a
 * cold disk or a file server. */
enum {
    SURVEY_BATCH = 256,
    ENTRIES_PER_HELPER = 4096,
    MAX_HELPERS = 3,
};

struct survey {
    int folder;
    struct storage_entry *items;
    size_t count;
    atomic_size_t next;
};

static void *survey_batches(void *arg)
{
    struct survey *survey = arg;
    for (size_t first; (first = atomic_fetch_add(&survey->next, SURVEY_BATCH)) < survey->count;) {
        for (size_t i = first; i < MIN(first + SURVEY_BATCH, survey->count); i++)
            stat_at(survey->folder, survey->items[i].name, &survey->items[i].info);
    }
    return NULL;
}

static void survey_all(struct survey *survey)
{
    pthread_t helpers[MAX_HELPERS];
    size_t count = 0;
    while (count < MIN(survey->count / ENTRIES_PER_HELPER, MAX_HELPERS) &&
           pthread_create(&helpers[count], NULL, survey_batches, survey) == 0)
        count++;
    survey_batches(survey);
    while (count > 0)
        pthread_join(helpers[--count], NULL);
}

int storage_list(const char *folder, struct storage_entries *entries, struct error *err)
{
    AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot list %s", folder);
    AUTO_STRINGS struct strings names = {0};
    if (folder_list(folder, &names, err) < 0)
        return -1;
    size_t first = entries->count;
    for (size_t i = 0; i < names.count; i++)
        storage_entries_add(entries, TAKE(names.items[i]), (struct storage_info){0});
    if (names.count > 0)
        survey_all(&(struct survey){fd, entries->items + first, names.count});
    return 0;
}

int storage_make_folder(const char *location, struct error *err)
{
    return mkdir(location, 0777) < 0 ? error_errno(err, "cannot make the folder %s", location) : 0;
}

int storage_copy_access(const char *model, const char *location, struct error *err)
{
    struct stat found;
    if (stat(model, &found) < 0)
        return error_errno(err, "cannot read %s", model);
    /* What was meant for one group is not handed to another. */
    if (chown(location, (uid_t)-1, found.st_gid) < 0)
        found.st_mode &= ~(mode_t)S_IRWXG;
    if (chmod(location, found.st_mode & ALLPERMS) < 0)
        return error_errno(err, "cannot set the permissions of %s", location);
    return 0;
}

int storage_rename(const char *from, const char *to, struct error *err)
{
    return rename(from, to) < 0 ? error_errno(err, "cannot move %s to %s", from, to) : 0;
}

int storage_exchange(const char *a, const char *b, struct error *err)
{
    if (renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0)
        return 1;
    return errno == EINVAL ? 0 : error_errno(err, "cannot swap %s with %s", a, b);
}

int storage_remove(const char *location, struct error *err)
{
    return tree_remove(location, err);
}

bool storage_remove_if_empty(const char *folder)
{
    return rmdir(folder) == 0;
}

int storage_sync_folder(const char *folder, struct error *err)
{
    return path_sync(folder, err);
}

void storage_set_label(const char *location, const char *label)
{
    (void)setxattr(location, LABEL_ATTRIBUTE, label, strlen(label), 0);
}

bool storage_has_label(const char *location, const char *label)
{
    char found[NAME_MAX + 1] = "";
    return getxattr(location, LABEL_ATTRIBUTE, found, sizeof found - 1) >= 0 &&
           strcmp(found, label) == 0;
}
