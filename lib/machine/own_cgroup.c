#include "machine/own_cgroup.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum {
    MAX_PROC_FILE_BYTES = 64 << 20,
    /* Fields of a line of mountinfo. The last three are the type, the source and the options. */
    MOUNT_ROOT = 3,
    MOUNT_POINT = 4,
    MOUNT_MIN_FIELDS = 10,
};

bool cgroup_list_has(const char *list, const char *word)
{
    static const char separators[] = ", \n";
    while (*(list += strspn(list, separators))) {
        size_t length = strcspn(list, separators);
        if (length == strlen(word) && memcmp(list, word, length) == 0)
            return true;
        list += length;
    }
    return false;
}

/* Lines read "4:cpu,cpuacct:/path", and "0::/path" for v2. */
static char *find_path(const char *memberships, const char *controller)
{
    AUTO_STRINGS struct strings lines = {0};
    strings_add_split(&lines, memberships, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        char *path = lines.items[i];
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && (*controller ? cgroup_list_has(controllers, controller) : !*controllers))
            return xstrdup(path);
    }
    return NULL;
}

/* The part of `path` below `root`: "" or "/name...". NULL if it lies elsewhere. */
static const char *path_below(const char *path, const char *root)
{
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return strcmp(path, "/") == 0 ? "" : path + length;
}

static struct own_cgroup *find_in_mount(const char *mount, const char *controller, const char *path)
{
    AUTO_STRINGS struct strings fields = {0};
    strings_add_split(&fields, mount, ' ');
    if (fields.count < MOUNT_MIN_FIELDS)
        return NULL;
    const char *type = fields.items[fields.count - 3], *options = fields.items[fields.count - 1];
    bool matches = *controller ? strcmp(type, "cgroup") == 0 && cgroup_list_has(options, controller)
                               : strcmp(type, "cgroup2") == 0;
    const char *below = matches ? path_below(path, fields.items[MOUNT_ROOT]) : NULL;
    if (!below)
        return NULL;

    struct own_cgroup *group = xmalloc(sizeof *group);
    group->folder = xformat("%s%s", fields.items[MOUNT_POINT], below);
    group->mount_length = strlen(fields.items[MOUNT_POINT]);
    return group;
}

struct own_cgroup *own_cgroup_parse(const char *memberships, const char *mounts,
                                    const char *controller)
{
    AUTO_FREE char *path = find_path(memberships, controller);
    /* A group outside our cgroup namespace has no folder. */
    if (!path || text_starts_with(path, "/.."))
        return NULL;
    AUTO_STRINGS struct strings lines = {0};
    strings_add_split(&lines, mounts, '\n');
    struct own_cgroup *group = NULL;
    for (size_t i = 0; !group && i < lines.count; i++)
        group = find_in_mount(lines.items[i], controller, path);
    return group;
}

struct own_cgroup *own_cgroup_find(const char *controller)
{
    struct error err;
    AUTO_FREE char *memberships = file_read("/proc/self/cgroup", MAX_PROC_FILE_BYTES, NULL, &err);
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo", MAX_PROC_FILE_BYTES, NULL, &err);
    return memberships && mounts ? own_cgroup_parse(memberships, mounts, controller) : NULL;
}

struct own_cgroup *own_cgroup_copy(const struct own_cgroup *group)
{
    struct own_cgroup *copy = xmalloc(sizeof *copy);
    *copy = (struct own_cgroup){xstrdup(group->folder), group->mount_length};
    return copy;
}

void own_cgroup_free(struct own_cgroup *group)
{
    if (group)
        free(group->folder);
    free(group);
}
