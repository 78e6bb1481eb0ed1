/* Globs, lists of paths and URIs. Nothing but the scratch folder is looked into. */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "storage/pattern.h"
#include "storage/storage.h"
#include "storage/uri.h"
#include "tests/fuzz/fuzz.h"

static void try_pattern(const char *pattern, const char *name)
{
    AUTO_STRINGS struct strings pieces = {0}, globs = {0};
    pattern_split_list(pattern, &pieces);
    AUTO_FREE char *joined = strings_join(&pieces, ",");
    assert(strcmp(joined, pattern) == 0);

    struct error err;
    if (pattern_expand_braces(pattern, &globs, &err) == 0 && !pattern_has_wildcards(globs.items[0]))
        assert(pattern_matches(globs.items[0], name) == (strcmp(globs.items[0], name) == 0));
}

static void try_hdfs_path(const char *path)
{
    static struct conf *conf;
    static char *root;
    struct error err;
    if (!conf) {
        AUTO_FREE char *file = fuzz_file("hdfs/file", "", 0);
        root = path_parent(file);
        conf = conf_new();
        conf_set(conf, conf_name(CONF_HDFS_FOLDER), root, (struct conf_source){.name = ""}, &err);
        conf_set(conf, conf_name(CONF_DEFAULT_FS), "hdfs:///", (struct conf_source){.name = ""},
                 &err);
    }
    AUTO_FREE char *location = uri_locate(conf, path, URI_DEFAULT_FS, &err);
    if (location && uri_is_hdfs(conf, path, URI_DEFAULT_FS))
        assert(text_starts_with(location, root) && !strstr(location, "/../") &&
               !text_ends_with(location, "/.."));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = {data, size};
    AUTO_FREE char *pattern = fuzz_take_text(&input), *name = fuzz_take_text(&input);
    try_pattern(pattern, name);
    try_hdfs_path(pattern);
    return 0;
}
