#include "mapreduce/sequence/header.h"

#include "formats/signature.h"

#define CODEC_PACKAGE WRITABLE_PACKAGE "compress."

enum {
    MAX_METADATA = 100000
};

/* For the caller to free. NULL on failure. */
static char *read_text(struct window *window, struct error *err)
{
    struct slice text;
    return window_take_sized(window, &text, err) < 0 ? NULL : xstrndup(text.data, text.size);
}

static int read_magic(struct window *window, struct error *err)
{
    size_t size = strlen(SEQUENCE_MAGIC);
    const char *magic = window->size < (int64_t)size ? "" : window_take(window, (int64_t)size, err);
    if (!magic)
        return -1;
    if (strncmp(magic, SEQUENCE_MAGIC, size - 1) != 0 || (uint8_t)magic[size - 1] >= '\t')
        return error_set(err, ERR_INVALID, "%s is not a SequenceFile", window->path);
    if (magic[size - 1] != SEQUENCE_MAGIC[size - 1])
        return error_set(err, ERR_INVALID,
                         "%s is a SequenceFile of version %d; only version %d can be read",
                         window->path, magic[size - 1], SEQUENCE_MAGIC[size - 1]);
    return 0;
}

static int read_class(struct sequence_header *header, enum writable *type, struct window *window,
                      struct error *err)
{
    AUTO_FREE char *name = read_text(window, err);
    if (!name)
        return -1;
    *type = strchr(name, '.') ? writable_find(name) : WRITABLE_FOREIGN;
    if (*type == WRITABLE_FOREIGN) {
        free(header->foreign_class);
        header->foreign_class = TAKE(name);
    }
    return 0;
}

static int read_compression(struct sequence_header *header, struct window *window,
                            struct error *err)
{
    const uint8_t *flags = (const uint8_t *)window_take(window, 2, err);
    if (!flags)
        return -1;
    if (flags[0] > 1 || flags[1] > flags[0])
        return window_damaged(window, window->position - 2, "its kind of compression is unknown",
                              err);
    header->layout = flags[1] ? SEQUENCE_BLOCKS : flags[0] ? SEQUENCE_RECORDS : SEQUENCE_PLAIN;
    if (header->layout == SEQUENCE_PLAIN)
        return 0;
    AUTO_FREE char *name = read_text(window, err);
    if (!name)
        return -1;
    if (!(header->codec = codec_find(name, err)))
        return error_wrap(err, "%s is compressed with %s", window->path, name);
    return 0;
}

static int read_metadata(struct sequence_header *header, struct window *window, struct error *err)
{
    const char *stored = window_take(window, sizeof(uint32_t), err);
    if (!stored)
        return -1;
    uint32_t count = load_be32(stored);
    if (count > MAX_METADATA)
        return window_damaged(window, window->position - 4, "it has too much metadata", err);
    while (header->metadata.count < 2 * (size_t)count) {
        char *text = read_text(window, err);
        if (!text)
            return -1;
        strings_add_owned(&header->metadata, text);
        if (window->position > (int64_t)window->limit)
            return window_too_large(window, 0, err);
    }
    return 0;
}

int header_read(struct sequence_header *header, struct window *window, struct error *err)
{
    *header = (struct sequence_header){0};
    const char *hash;
    if (read_magic(window, err) < 0 || read_class(header, &header->key, window, err) < 0 ||
        read_class(header, &header->value, window, err) < 0 ||
        read_compression(header, window, err) < 0 || read_metadata(header, window, err) < 0 ||
        !(hash = window_take(window, MARKER_BYTES - MARKER_ESCAPE_BYTES, err)))
        return -1;
    memcpy(store_be32(header->marker, UINT32_MAX), hash, MARKER_BYTES - MARKER_ESCAPE_BYTES);
    header->size = window->position;
    return 0;
}

void header_clear(struct sequence_header *header)
{
    strings_clear(&header->metadata);
    free(TAKE(header->foreign_class));
}

static void append_text(struct buffer *out, const char *prefix, const char *text)
{
    vint_append(out, (int64_t)(strlen(prefix) + strlen(text)));
    buffer_append(out, prefix, strlen(prefix));
    buffer_append(out, text, strlen(text));
}

void header_append(const struct sequence_header *header, struct buffer *out)
{
    buffer_append(out, SEQUENCE_MAGIC, strlen(SEQUENCE_MAGIC));
    append_text(out, WRITABLE_PACKAGE, writable_name(header->key));
    append_text(out, WRITABLE_PACKAGE, writable_name(header->value));
    bool flags[] = {header->layout != SEQUENCE_PLAIN, header->layout == SEQUENCE_BLOCKS};
    buffer_append(out, flags, sizeof flags);
    if (header->codec)
        append_text(out, CODEC_PACKAGE, header->codec->classes[0]);
    uint32_t count = htobe32((uint32_t)(header->metadata.count / 2));
    buffer_append(out, &count, sizeof count);
    for (size_t i = 0; i < header->metadata.count; i++)
        append_text(out, "", header->metadata.items[i]);
}

const char *header_metadata(const struct sequence_header *header, const char *name)
{
    for (size_t i = 0; i < header->metadata.count; i += 2) {
        if (strcmp(header->metadata.items[i], name) == 0)
            return header->metadata.items[i + 1];
    }
    return NULL;
}
