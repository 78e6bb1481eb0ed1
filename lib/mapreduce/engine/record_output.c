#include "mapreduce/engine/record_output.h"

#include "base/files.h"
#include "mapreduce/api/escape.h"

struct record_output {
    char *folder, *location, *salt;
    struct sequence_options options;
    struct store *store; /* NULL until the classes are known */
};

struct record_output *record_output_new(const char *folder, const char *name, const char *job,
                                        const struct sequence_options *options)
{
    struct record_output *output = xmalloc(sizeof *output);
    *output = (struct record_output){xstrdup(folder), path_join(folder, name), path_join(job, name),
                                     *options};
    output->options.salt = output->salt;
    return output;
}

void record_output_free(struct record_output *output)
{
    if (output->store)
        store_free(output->store);
    free(output->folder);
    free(output->location);
    free(output->salt);
    free(output);
}

static void create(struct record_output *output, unsigned key_kind, unsigned value_kind)
{
    struct sequence_options *options = &output->options;
    struct error *err = escape_error();
    options->key = options->key ? options->key : writable_for(key_kind);
    options->value = options->value ? options->value : writable_for(value_kind);
    if ((storage_make_folder(output->folder, err) < 0 && err->kind != ERR_CONFLICT) ||
        !(output->store = store_create(output->location, options, err)))
        escape();
}

void record_output_write(struct record_output *output, mr_value key, mr_value value)
{
    if (UNLIKELY(!output->store))
        create(output, key.type, value.type);
    if (store_append(output->store, key, value, escape_error()) < 0)
        escape();
}

int64_t record_output_finish(struct record_output *output)
{
    int64_t size;
    if (!output->store)
        create(output, MR_TEXT, MR_TEXT);
    if (store_finish(output->store, &size, escape_error()) < 0)
        escape();
    return size;
}
