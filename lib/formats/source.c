#include "formats/source.h"

#include <inttypes.h>
#include <sys/param.h>

#include "storage/storage.h"

struct source {
    struct storage_reader *file;
    int64_t position;
    int64_t size;
};

bool input_is_splittable(const char *path)
{
    return true;
}

struct source *source_open(const struct file_range *range, struct error *err)
{
    AUTO(storage_reader) *file = storage_reader_open(range->path, err);
    if (!file)
        return NULL;
    int64_t size = storage_reader_size(file);
    if (size < range->file_size) {
        error_format(err, ERR_INVALID,
                     "%s shrank from %" PRId64 " to %" PRId64 " bytes after the job began",
                     range->path, range->file_size, size);
        return NULL;
    }
    struct source *source = xcalloc(1, sizeof *source);
    source->file = TAKE(file);
    source->size = range->file_size > 0 ? range->file_size : size;
    return source;
}

void source_free(struct source *source)
{
    storage_reader_free(source->file);
    free(source);
}

void source_seek(struct source *source, int64_t offset)
{
    source->position = MIN(offset, source->size);
}

ssize_t source_read(struct source *source, char *data, size_t size, struct error *err)
{
    size = MIN(size, (size_t)(source->size - source->position));
    if (storage_reader_read(source->file, source->position, data, size, err) < 0)
        return -1;
    source->position += (int64_t)size;
    return (ssize_t)size;
}

int64_t source_position(const struct source *source)
{
    return source->position;
}
