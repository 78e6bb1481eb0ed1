#include "formats/output.h"

#include "base/files.h"
#include "storage/storage.h"

struct output_file {
    struct storage_writer *writer;
};

struct output_file *output_file_create(const char *folder, const char *name,
                                       const struct conf *conf, struct error *err)
{
    /* Its parents are not made: their absence is what stops a task that has been fenced off. */
    if (storage_make_folder(folder, err) < 0 && err->kind != ERR_CONFLICT)
        return NULL;
    AUTO_FREE char *path = path_join(folder, name);
    struct storage_writer *writer = storage_writer_create(path, err);
    if (!writer)
        return NULL;
    struct output_file *file = xcalloc(1, sizeof *file);
    file->writer = writer;
    return file;
}

int output_file_write(struct output_file *file, const void *data, size_t size, struct error *err)
{
    return storage_writer_append(file->writer, data, size, err);
}

int output_file_finish(struct output_file *file, int64_t *stored_bytes, struct error *err)
{
    return storage_writer_finish(file->writer, stored_bytes, err);
}

void output_file_free(struct output_file *file)
{
    storage_writer_free(file->writer);
    free(file);
}
