#include "mapreduce/job/input_files.h"

#include "storage/listing.h"

struct input_files *input_files_find(const struct job_spec *spec, struct error *err)
{
    struct listing_rules rules = {.folder = spec->folder,
                                  .excluded = spec->output,
                                  .recursive = conf_bool(spec->conf, CONF_INPUT_RECURSIVE)};
    AUTO(input_files) *files = xcalloc(1, sizeof *files);
    for (const struct job_input *in = spec->inputs; in < spec->inputs + spec->input_count; in++) {
        size_t first = files->entries.count;
        if (listing_find(in->path, &rules, &files->entries, err) < 0) {
            error_prefix(err, "input");
            return NULL;
        }
        files->inputs =
            xreallocarray(files->inputs, files->entries.capacity, sizeof *files->inputs);
        for (size_t i = first; i < files->entries.count; i++)
            files->inputs[i] = in;
    }
    return TAKE(files);
}

void input_files_free(struct input_files *files)
{
    storage_entries_clear(&files->entries);
    free(files->inputs);
    free(files);
}
