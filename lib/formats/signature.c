#include "formats/signature.h"

#include <stdbool.h>
#include <string.h>

struct signature {
    const char *bytes; /* ? matches any byte */
    size_t size;
    const char *name;
    const char *suffix; /* of compressed data that can be read under the right name */
    size_t offset;
};

#define BYTES(literal) literal, sizeof(literal) - 1

static const struct signature utf8_mark = {BYTES("\xEF\xBB\xBF")};

static const struct signature encodings[] = {
    {BYTES("\xFF\xFE\0\0"), "UTF-32"},
    {BYTES("\0\0\xFE\xFF"), "UTF-32"},
    {BYTES("\xFF\xFE"), "UTF-16"},
    {BYTES("\xFE\xFF"), "UTF-16"},
};

static const struct signature containers[] = {
    {BYTES("\x1F\x8B\x08"), "gzip", ".gz"},
    {BYTES("BZh?1AY&SY"), "bzip2", ".bz2"},
    {BYTES("\x28\xB5\x2F\xFD"), "zstd", ".zst"},
    {BYTES("\x04\x22\x4D\x18"), "lz4", ".lz4"},
    {BYTES("\3757zXZ\0"), "xz"},
    {BYTES("PK\x03\x04"), "zip"},
    {BYTES("7z\xBC\xAF\x27\x1C"), "7z"},
    {BYTES("ustar\0"), "tar", .offset = 257},
    {BYTES("ustar  \0"), "tar", .offset = 257},
};

static const struct signature record_formats[] = {
    {BYTES(SEQUENCE_MAGIC), "a SequenceFile"},
    {BYTES("Obj\x01"), "an Avro file"},
    {BYTES("PAR1\x15"), "a Parquet file"},
};

static bool matches(const struct signature *signature, const char *head, size_t size)
{
    if (size < signature->offset + signature->size)
        return false;
    for (size_t i = 0; i < signature->size; i++) {
        if (signature->bytes[i] != '?' && signature->bytes[i] != head[signature->offset + i])
            return false;
    }
    return true;
}

static const struct signature *find(const struct signature *table, size_t count, const char *head,
                                    size_t size)
{
    for (size_t i = 0; i < count; i++) {
        if (matches(&table[i], head, size))
            return &table[i];
    }
    return NULL;
}

bool signature_is_sequence(const char *head, size_t size)
{
    return matches(&(struct signature){BYTES(SEQUENCE_MAGIC)}, head, size);
}

int signature_check(const char *path, const char *head, size_t size, struct error *err)
{
    const struct signature *found;
    if ((found = find(encodings, COUNT_OF(encodings), head, size)))
        return error_set(err, ERR_INVALID, "%s is %s text; convert it with `iconv -f %s -t UTF-8`",
                         path, found->name, found->name);
    if ((found = find(containers, COUNT_OF(containers), head, size)))
        return error_set(err, ERR_INVALID, "%s holds %s data, not text; unpack it%s%s", path,
                         found->name, found->suffix ? ", or give it the suffix " : " first",
                         found->suffix ? found->suffix : "");
    if ((found = find(record_formats, COUNT_OF(record_formats), head, size)))
        return error_set(err, ERR_INVALID, "%s is %s, not text; export its records as lines first",
                         path, found->name);
    return matches(&utf8_mark, head, size) ? (int)utf8_mark.size : 0;
}
