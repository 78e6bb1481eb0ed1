#include "formats/signature.h"

#include <stdbool.h>
#include <string.h>

struct signature {
    const char *bytes; /* ? matches any byte */
    size_t size;
    const char *name;
    const char *suffix; /* of compressed data that can be read under the right name */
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
};

static bool matches(const struct signature *signature, const char *head, size_t size)
{
    for (size_t i = 0; i < signature->size; i++) {
        if (i == size || (signature->bytes[i] != '?' && signature->bytes[i] != head[i]))
            return false;
    }
    return true;
}

int signature_check(const char *path, const char *head, size_t size, struct error *err)
{
    for (const struct signature *s = encodings; s < encodings + COUNT_OF(encodings); s++) {
        if (matches(s, head, size))
            return error_set(err, ERR_INVALID,
                             "%s is %s text; convert it with `iconv -f %s -t UTF-8`", path, s->name,
                             s->name);
    }
    for (const struct signature *s = containers; s < containers + COUNT_OF(containers); s++) {
        if (matches(s, head, size))
            return error_set(err, ERR_INVALID, "%s holds %s data, not text; unpack it%s%s", path,
                             s->name, s->suffix ? ", or give it the suffix " : " first",
                             s->suffix ? s->suffix : "");
    }
    return matches(&utf8_mark, head, size) ? (int)utf8_mark.size : 0;
}
