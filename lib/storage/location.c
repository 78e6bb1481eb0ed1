/* From what users type to the locations of storage.h. */
#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "storage/storage.h"

/* The length of the "hdfs" in "hdfs://...", or 0. */
static size_t scheme_length(const char *path)
{
    size_t length = 0;
    while (isalnum((unsigned char)path[length]) || path[length] == '+' || path[length] == '-')
        length++;
    return text_starts_with(path + length, "://") ? length : 0;
}

/* As in Hadoop, what follows the scheme is taken as it is: "%20" is three characters. */
static int strip_scheme(const char **path, struct error *err)
{
    static const char *const local[] = {"file:///", "file://localhost/"};
    for (size_t i = 0; i < COUNT_OF(local); i++) {
        if (strncasecmp(*path, local[i], strlen(local[i])) == 0) {
            *path += strlen(local[i]) - 1;
            return 0;
        }
    }
    if (strncasecmp(*path, "file://", strlen("file://")) == 0)
        return error_set(err, ERR_INVALID,
                         "%s names a host; a local path has three slashes, as in file:///data",
                         *path);
    if (scheme_length(*path) > 0)
        return error_set(err, ERR_INVALID,
                         "%s: %.*s:// is not supported; give a path on a local or shared file "
                         "system",
                         *path, (int)scheme_length(*path), *path);
    if (strncasecmp(*path, "file:/", strlen("file:/")) == 0)
        *path += strlen("file:");
    return 0;
}

char *storage_locate(const char *folder, const char *path, struct error *err)
{
    if (!*path) {
        error_format(err, ERR_INVALID, "the path is empty");
        return NULL;
    }
    if (strip_scheme(&path, err) < 0)
        return NULL;

    /* ".." stays, because what it means depends on the links before it. */
    AUTO_FREE char *whole = *path == '/' ? xstrdup(path) : path_join(folder, path);
    char *location = xcalloc(1, strlen(whole) + 2), *end = location, *rest = whole;
    *location = '/';
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (*name && strcmp(name, ".") != 0)
            end = stpcpy(stpcpy(end, "/"), name);
    }
    return location;
}
