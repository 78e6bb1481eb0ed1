#include "mapreduce/record/encoding.h"

/* In text that is not last, 0 becomes 1 1 and 1 becomes 1 2, which leaves 0 free to end it. */
enum {
    TERMINATOR = 0,
    ESCAPE = 1
};

static inline bool is_string(mr_type type)
{
    return (type & FIELD_KIND) <= MR_BYTES;
}

static unsigned char inversion(mr_type type)
{
    return type & FIELD_DESCENDING ? 0xff : 0;
}

static inline bool needs_escapes(mr_value text)
{
    if (!text.padded_)
        return memchr(text.data, TERMINATOR, text.size) || memchr(text.data, ESCAPE, text.size);
    for (size_t i = 0; i < text.size; i += 16) {
        uint64_t found =
            mr_scan_for_(text.data + i, TERMINATOR) | mr_scan_for_(text.data + i, ESCAPE);
        if (found)
            return i + (unsigned)__builtin_ctzll(found) < text.size;
    }
    return false;
}

static void encode_ended_string(mr_type type, mr_value text, struct buffer *out)
{
    unsigned char invert = inversion(type);
    char *to = buffer_reserve(out, 2 * (size_t)text.size + 1);
    if (!invert && !needs_escapes(text)) {
        to = copy_string(to, text);
    } else {
        for (uint32_t i = 0; i < text.size; i++) {
            unsigned char byte = (unsigned char)text.data[i];
            if (byte <= ESCAPE) {
                *to++ = (char)(ESCAPE ^ invert);
                byte++;
            }
            *to++ = (char)(byte ^ invert);
        }
    }
    *to++ = (char)(TERMINATOR ^ invert);
    out->size = (size_t)(to - out->data);
}

void encode_fields(mr_type type, mr_value value, struct buffer *out)
{
    const mr_value *field = type_is_tuple(type) ? value.fields_ : &value;
    for (; type; type >>= FIELD_BITS, field++) {
        if (type_is_plain(type)) {
            copy_string(buffer_reserve(out, field->size), *field);
            out->size += field->size;
        } else if (is_string(type)) {
            encode_ended_string(type, *field, out);
        } else {
            char *to = buffer_reserve(out, 1 + sizeof field->integer_);
            out->size += fixed_encode(type, field->integer_, to);
        }
    }
}

/* The first field of `rest`, without its terminator. An encoding that was cut short ends early. */
static ALWAYS_INLINE struct slice take_field(mr_type type, struct slice *rest)
{
    struct slice field = *rest;
    size_t taken = rest->size;
    if (!is_string(type)) {
        taken = field.size = MIN(fixed_size(type, rest->data), rest->size);
    } else if (!type_is_plain(type)) {
        field.size = padded_find(*rest, (char)(TERMINATOR ^ inversion(type)));
        taken = MIN(field.size + 1, rest->size);
    }
    *rest = (struct slice){rest->data + taken, rest->size - taken};
    return field;
}

static struct slice unescape(mr_type type, struct slice field, char *to)
{
    unsigned char invert = inversion(type);
    if (!invert && padded_find(field, ESCAPE) == field.size)
        return field;
    size_t size = 0;
    for (size_t i = 0; i < field.size; i++) {
        unsigned char byte = (unsigned char)field.data[i] ^ invert;
        if (byte == ESCAPE)
            byte = ((unsigned char)field.data[++i] ^ invert) - 1;
        to[size++] = (char)byte;
    }
    return (struct slice){to, size};
}

mr_value decode_fields(mr_type type, struct slice encoded, mr_value *fields, char *scratch)
{
    struct slice rest = encoded;
    uint32_t count = 0;
    for (; type; type >>= FIELD_BITS) {
        struct slice field = take_field(type, &rest);
        if (!is_string(type)) {
            fields[count++] = fixed_decode(type, field.data);
            continue;
        }
        if (!type_is_plain(type))
            field = unescape(type, field, scratch + (field.data - encoded.data));
        fields[count++] = padded_string(type & FIELD_KIND, field);
    }
    return count == 1 ? fields[0] : mr_make_((intptr_t)fields, count, MR_FIELDS, 0);
}

size_t encoded_fields_size(mr_type type, struct slice encoded, unsigned count)
{
    struct slice rest = encoded;
    for (; count > 0; count--, type >>= FIELD_BITS)
        take_field(type, &rest);
    return encoded.size - rest.size;
}
