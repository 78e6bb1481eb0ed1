#include "formats/output.h"

#include <sys/param.h>

#include "formats/codec.h"
#include "storage/storage.h"

enum {
    PACKED_SIZE = 256 << 10
};

struct output_file {
    struct storage_writer *writer;

    /* The rest is for a compressed file. */
    const struct stream_ops *encoder;
    void *state;
    uint8_t *packed;
    size_t packed_size;
};

struct output_file *output_file_create(const char *folder, const char *name,
                                       const struct conf *conf, struct error *err)
{
    const struct codec *codec;
    const struct codec_ops *ops = NULL;
    if (codec_for_output(conf, &codec, err) < 0 || (codec && !(ops = codec_load(codec, err))))
        return NULL;

    /* Its parents are not made: their absence is what stops a task that has been fenced off. */
    if (storage_make_folder(folder, err) < 0 && err->kind != ERR_CONFLICT)
        return NULL;
    AUTO_FREE char *path = xformat("%s/%s%s", folder, name, codec ? codec->suffix : "");
    struct storage_writer *writer = storage_writer_create(path, err);
    if (!writer)
        return NULL;

    struct output_file *file = xcalloc(1, sizeof *file);
    file->writer = writer;
    if (ops) {
        file->encoder = &ops->encoder;
        file->state = file->encoder->create();
        file->packed = xmalloc(PACKED_SIZE);
    }
    return file;
}

static int encode(struct output_file *file, const uint8_t *data, size_t size, bool last,
                  struct error *err)
{
    for (int status = CODEC_MORE; size > 0 || (last && status == CODEC_MORE);) {
        struct codec_buffers io = {data, MIN(size, INT32_MAX), file->packed + file->packed_size,
                                   PACKED_SIZE - file->packed_size, last};
        if ((status = file->encoder->step(file->state, &io, err)) < 0)
            return error_wrap(err, "cannot compress the output");
        size -= (size_t)(io.in - data);
        data = io.in;
        file->packed_size = PACKED_SIZE - io.out_size;
        if (io.out_size > 0 && status == CODEC_MORE)
            continue;
        if (storage_writer_append(file->writer, file->packed, file->packed_size, err) < 0)
            return -1;
        file->packed_size = 0;
    }
    return 0;
}

int output_file_write(struct output_file *file, const void *data, size_t size, struct error *err)
{
    return file->encoder ? encode(file, data, size, false, err)
                         : storage_writer_append(file->writer, data, size, err);
}

int output_file_finish(struct output_file *file, int64_t *stored_bytes, struct error *err)
{
    if (file->encoder && encode(file, (const uint8_t *)"", 0, true, err) < 0)
        return -1;
    return storage_writer_finish(file->writer, stored_bytes, err);
}

void output_file_free(struct output_file *file)
{
    if (file->encoder)
        file->encoder->destroy(file->state);
    storage_writer_free(file->writer);
    free(file->packed);
    free(file);
}
