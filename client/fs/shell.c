#include "client/fs/shell.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "client/output.h"
#include "storage/pattern.h"

bool shell_has(const struct shell *shell, const char *flag)
{
    for (size_t i = 0; i < shell->flags.count; i++) {
        if (strcmp(shell->flags.items[i], flag) == 0)
            return true;
    }
    return false;
}

int shell_fail_with(struct shell *shell, const struct error *err)
{
    output_bytes(stdout, "", 0);
    say("%s: %s", shell->name, err->text);
    shell->status = 1;
    return -1;
}

int shell_fail(struct shell *shell, const char *path, const char *reason)
{
    struct error err;
    error_format(&err, ERR_FAILED, "`%s': %s", path, reason);
    return shell_fail_with(shell, &err);
}

int shell_fail_errno(struct shell *shell, const char *path)
{
    return shell_fail(shell, path, errno == ENOTEMPTY ? "Directory is not empty" : strerror(errno));
}

void item_clear(struct item *item)
{
    free(TAKE(item->shown));
    free(TAKE(item->location));
}

void items_clear(struct items *items)
{
    for (size_t i = 0; i < items->count; i++)
        item_clear(&items->items[i]);
    free(items->items);
}

/* The array doubles whenever its count is a power of two. */
void items_take(struct items *items, struct item *item)
{
    if ((items->count & (items->count - 1)) == 0)
        items->items = xreallocarray(items->items, 2 * items->count + 1, sizeof *item);
    items->items[items->count++] = *item;
    *item = (struct item){0};
}

static void look_at(struct item *item)
{
    item->missing = lstat(item->location, &item->info) < 0 ? errno : 0;
    item->is_link = !item->missing && S_ISLNK(item->info.st_mode);
    struct stat target;
    if (item->is_link && stat(item->location, &target) == 0)
        item->info = target;
}

bool item_is(const struct item *item, const struct stat *other)
{
    return !item->missing && item->info.st_dev == other->st_dev &&
           item->info.st_ino == other->st_ino;
}

bool item_is_checksum(const struct item *item)
{
    return *basename(item->location) == '.' && text_ends_with(item->location, ".crc");
}

bool item_is_within(const char *location, const struct item *outer)
{
    AUTO_FREE char *real = realpath(location, NULL);
    struct stat found;
    if (real && stat(real, &found) == 0 && item_is(outer, &found))
        return true;
    location = real ? real : location;
    AUTO_FREE char *parent = path_parent(location);
    return strcmp(parent, location) != 0 && item_is_within(parent, outer);
}

struct item item_child(const struct item *folder, const char *name)
{
    bool is_here = strcmp(folder->shown, ".") == 0;
    struct item child = {.shown = is_here ? xstrdup(name) : path_join(folder->shown, name),
                         .location = path_join(folder->location, name),
                         .is_hdfs = folder->is_hdfs};
    look_at(&child);
    return child;
}

int item_find(struct shell *shell, const char *path, enum uri_default fallback, struct item *item)
{
    struct error err;
    *item = (struct item){.shown = xstrdup(path),
                          .location = uri_locate(shell->conf, path, fallback, &err),
                          .is_hdfs = uri_is_hdfs(shell->conf, path, fallback)};
    if (!item->location)
        return shell_fail_with(shell, &err);
    size_t root_length = uri_prefix_length(path) + 1;
    for (size_t end = strlen(path); end > root_length && path[end - 1] == '/';)
        item->shown[--end] = '\0';
    look_at(item);
    return 0;
}

int item_list(struct shell *shell, const struct item *folder, struct items *children)
{
    for (const struct item *above = folder->parent; above; above = above->parent) {
        if (item_is(above, &folder->info))
            return shell_fail(shell, folder->shown, "Is a link to a directory that holds it");
    }
    AUTO_STRINGS struct strings names = {0};
    struct error err;
    if (folder_list(folder->location, &names, &err) < 0)
        return shell_fail_with(shell, &err);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_ITEM child = item_child(folder, names.items[i]);
        child.parent = folder;
        if (child.missing == 0)
            items_take(children, &child);
        else if (child.missing != ENOENT)
            return shell_fail(shell, child.shown, strerror(child.missing));
    }
    return 0;
}

/* `parts` holds the glob's remaining names, and then NULL. May take `item`. */
static int match_parts(struct shell *shell, struct item *item, char *const *parts,
                       enum uri_default fallback, struct items *matches)
{
    if (item->missing && item->missing != ENOENT && item->missing != ENOTDIR)
        return shell_fail(shell, item->shown, strerror(item->missing));
    if (!*parts && !item->missing) {
        item->parent = NULL;
        items_take(matches, item);
    }
    if (!*parts || !item_is_folder(item))
        return 0;
    if (!pattern_has_wildcards(*parts)) {
        AUTO_ITEM next = item_child(item, *parts);
        /* As a URI, ".." cannot lead out of HDFS. A matched name must not pass for a scheme. */
        if (item->is_hdfs && strcmp(*parts, "..") == 0) {
            bool is_rooted = *next.shown == '/' || text_starts_with(next.shown, "hdfs:");
            AUTO_FREE char *path = xformat("%s%s", is_rooted ? "" : "./", next.shown);
            item_clear(&next);
            if (item_find(shell, path, fallback, &next) < 0)
                return -1;
        }
        return match_parts(shell, &next, parts + 1, fallback, matches);
    }

    AUTO_ITEMS children = {0};
    int result = item_list(shell, item, &children);
    for (struct item *child = children.items; child < children.items + children.count; child++) {
        if (pattern_matches(*parts, basename(child->location)) && !item_is_checksum(child))
            result |= match_parts(shell, child, parts + 1, fallback, matches);
    }
    return result;
}

static int match_glob(struct shell *shell, const char *glob, enum uri_default fallback,
                      struct items *matches)
{
    size_t root_length = uri_prefix_length(glob);
    root_length += glob[root_length] == '/';
    AUTO_FREE char *root = root_length > 0 ? xstrndup(glob, root_length) : xstrdup(".");
    AUTO_STRINGS struct strings parts = {0};
    strings_add_split(&parts, glob + root_length, '/');
    AUTO_ITEM start = {0};
    if (parts.count == 0)
        return 0;
    if (item_find(shell, root, fallback, &start) < 0)
        return -1;
    return match_parts(shell, &start, parts.items, fallback, matches);
}

int items_match(struct shell *shell, const char *pattern, enum uri_default fallback,
                struct items *matches)
{
    AUTO_ITEM literal = {0};
    if (item_find(shell, pattern, fallback, &literal) < 0)
        return -1;
    if (!literal.missing) {
        items_take(matches, &literal);
        return 0;
    }
    AUTO_STRINGS struct strings globs = {0};
    struct error err;
    if (pattern_expand_braces(pattern, &globs, &err) < 0)
        return shell_fail(shell, pattern, err.text);
    int result = 0;
    for (size_t i = 0; i < globs.count; i++)
        result |= match_glob(shell, globs.items[i], fallback, matches);
    return result;
}

void items_gather(struct shell *shell, char *const *patterns, size_t count,
                  enum uri_default fallback, struct items *matches)
{
    for (size_t i = 0; i < count; i++) {
        size_t before = matches->count;
        if (items_match(shell, patterns[i], fallback, matches) == 0 && matches->count == before)
            shell_fail(shell, patterns[i], strerror(ENOENT));
    }
}

static int visit_all(struct shell *shell, const struct items *items, visit_fn *visit)
{
    int result = 0;
    for (size_t i = 0; i < items->count; i++)
        result |= visit(shell, &items->items[i]);
    return result;
}

void shell_gather_arguments(struct shell *shell, struct items *matches)
{
    if (shell->args->count == 0)
        items_gather(shell, (char *[]){"."}, 1, URI_DEFAULT_FS, matches);
    items_gather(shell, shell->args->items, shell->args->count, URI_DEFAULT_FS, matches);
}

void shell_visit_matches(struct shell *shell, visit_fn *visit)
{
    AUTO_ITEMS matches = {0};
    shell_gather_arguments(shell, &matches);
    visit_all(shell, &matches, visit);
}

void shell_visit_names(struct shell *shell, visit_fn *visit)
{
    for (size_t i = 0; i < shell->args->count; i++) {
        AUTO_ITEM item = {0};
        if (item_find(shell, shell->args->items[i], URI_DEFAULT_FS, &item) == 0)
            visit(shell, &item);
    }
}

int shell_visit_children(struct shell *shell, const struct item *folder, visit_fn *visit)
{
    AUTO_ITEMS children = {0};
    return item_list(shell, folder, &children) < 0 ? -1 : visit_all(shell, &children, visit);
}
