/* The text form of Hadoop's keys and values, as `hadoop fs -text` prints them. */
#include <ctype.h>
#include <float.h>
#include <stdio.h>

#include "base/text.h"
#include "mapreduce/record/print.h"
#include "mapreduce/sequence/writable.h"

/* The double that prints with the fewest digits that tell this float from its neighbours. */
static double shorten_float(double number)
{
    char text[32];
    int precision = 2;
    do
        snprintf(text, sizeof text, "%.*e", precision - 1, number);
    while (precision++ < FLT_DECIMAL_DIG && strtof(text, NULL) != (float)number);
    return strtod(text, NULL);
}

void writable_print(enum writable type, mr_value value, struct buffer *out)
{
    const char *word = type == WRITABLE_NULL      ? "(null)"
                       : type != WRITABLE_BOOLEAN ? NULL
                       : value.integer_           ? "true"
                                                  : "false";
    if (word)
        buffer_append(out, word, strlen(word));
    else
        print_field(out, type == WRITABLE_FLOAT ? mr_double(shorten_float(value.real_)) : value);
}

static bool parse_hex(const char *text, struct buffer *out)
{
    for (; *(text += strspn(text, " ")); text += 2) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        char byte = (char)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
        buffer_append(out, &byte, 1);
    }
    return true;
}

static bool parse(enum writable type, const char *text, struct buffer *scratch, mr_value *value)
{
    char *end;
    *value = mr_long(0);
    switch (type) {
    case WRITABLE_TEXT:
        *value = mr_make_((intptr_t)text, strlen(text), MR_TEXT, 0);
        return true;
    case WRITABLE_BYTES:
        buffer_reserve(scratch, 0);
        if (!parse_hex(text, scratch))
            return false;
        *value = padded_string(MR_BYTES, (struct slice){scratch->data, scratch->size});
        return true;
    case WRITABLE_NULL:
        *value = mr_null();
        return strcmp(text, "(null)") == 0;
    case WRITABLE_BOOLEAN:
        *value = mr_int(strcmp(text, "true") == 0);
        return value->integer_ || strcmp(text, "false") == 0;
    case WRITABLE_FLOAT:
    case WRITABLE_DOUBLE:
        *value = mr_double(strtod(text, &end));
        return *text && !*end;
    default:
        return text_to_int(text, INT64_MIN, INT64_MAX, &value->integer_);
    }
}

int writable_parse(enum writable type, const char *text, struct buffer *scratch, mr_value *value,
                   struct error *err)
{
    scratch->size = 0;
    if (parse(type, text, scratch, value))
        return 0;
    return error_set(err, ERR_INVALID, "\"%s\" is no %s%s", text, writable_name(type),
                     type == WRITABLE_BYTES ? "; write the bytes in hex, as in \"00 ff\"" : "");
}

/* How many bytes at `at` could begin a character, whose full length is put in `length`. */
static size_t character_prefix(const uint8_t *at, size_t left, size_t *length)
{
    *length = *at < 0x80 ? 1 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    if (*length > 1 && (*at < 0xc2 || *at > 0xf4))
        return 1;
    uint8_t low = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80, high = *at == 0xf4 ? 0x8f : 0xbf;
    size_t count = 1;
    for (; count < MIN(*length, left) && at[count] >= low && at[count] <= high; count++) {
        low = 0x80;
        high = 0xbf;
    }
    return count;
}

size_t utf8_span(struct slice text, size_t *malformed)
{
    const uint64_t high_bits = 0x8080808080808080;
    size_t done = 0;
    for (size_t length; done < text.size; done += length) {
        const uint8_t *at = (const uint8_t *)text.data + done;
        length = sizeof high_bits;
        if (text.size - done >= length && !(load_word(at) & high_bits))
            continue;
        *malformed = character_prefix(at, text.size - done, &length);
        if (*malformed < length || (*at == 0xed && at[1] >= 0xa0)) /* a surrogate */
            break;
    }
    return done;
}

void utf8_repair(struct slice text, struct buffer *out)
{
    while (text.size > 0) {
        size_t malformed, good = utf8_span(text, &malformed);
        buffer_append(out, text.data, good);
        if (good == text.size)
            break;
        buffer_append(out, "\uFFFD", strlen("\uFFFD"));
        text = (struct slice){text.data + good + malformed, text.size - good - malformed};
    }
}
