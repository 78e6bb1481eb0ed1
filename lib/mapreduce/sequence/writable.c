#include "mapreduce/sequence/writable.h"

#include "base/text.h"
#include "mapreduce/record/print.h"

static const struct {
    const char *name;
    uint16_t kind;
    size_t size; /* of a number that is stored whole */
    int64_t min, max;
} classes[] = {
    [WRITABLE_TEXT] = {"Text", MR_TEXT},
    [WRITABLE_BYTES] = {"BytesWritable", MR_BYTES},
    [WRITABLE_NULL] = {"NullWritable", MR_NULL},
    [WRITABLE_BOOLEAN] = {"BooleanWritable", MR_INT, 1, 0, 1},
    [WRITABLE_BYTE] = {"ByteWritable", MR_INT, 1, INT8_MIN, INT8_MAX},
    [WRITABLE_SHORT] = {"ShortWritable", MR_INT, 2, INT16_MIN, INT16_MAX},
    [WRITABLE_INT] = {"IntWritable", MR_INT, 4, INT32_MIN, INT32_MAX},
    [WRITABLE_LONG] = {"LongWritable", MR_LONG, 8, INT64_MIN, INT64_MAX},
    [WRITABLE_VINT] = {"VIntWritable", MR_INT, 0, INT32_MIN, INT32_MAX},
    [WRITABLE_VLONG] = {"VLongWritable", MR_LONG, 0, INT64_MIN, INT64_MAX},
    [WRITABLE_FLOAT] = {"FloatWritable", MR_DOUBLE, 4},
    [WRITABLE_DOUBLE] = {"DoubleWritable", MR_DOUBLE, 8},
    [WRITABLE_FOREIGN] = {"a class that Bobbin does not know", MR_BYTES},
};

const char *writable_name(enum writable type)
{
    return classes[type].name;
}

enum writable writable_find(const char *name)
{
    name += text_starts_with(name, WRITABLE_PACKAGE) ? strlen(WRITABLE_PACKAGE) : 0;
    enum writable type = WRITABLE_TEXT;
    while (type < WRITABLE_FOREIGN && strcmp(name, classes[type].name) != 0)
        type++;
    return type;
}

enum writable writable_for(unsigned kind)
{
    static const enum writable usual[FIELD_KIND + 1] = {
        [MR_BYTES] = WRITABLE_BYTES,   [MR_INT] = WRITABLE_INT,   [MR_LONG] = WRITABLE_LONG,
        [MR_DOUBLE] = WRITABLE_DOUBLE, [MR_NULL] = WRITABLE_NULL,
    };
    return kind <= FIELD_KIND && usual[kind] ? usual[kind] : WRITABLE_TEXT;
}

static bool fits(enum writable type, int64_t number)
{
    return number >= classes[type].min && number <= classes[type].max;
}

bool writable_decode_other(enum writable type, struct slice stored, mr_value *value)
{
    size_t size = classes[type].size;
    int64_t bits = size ? (int64_t)be64toh(load_word(stored.data)) >> (64 - 8 * size) : 0;
    float single;
    switch (type) {
    case WRITABLE_FOREIGN:
        *value = padded_string(MR_BYTES, stored);
        return true;
    case WRITABLE_BYTES:
        *value = padded_string(MR_BYTES, (struct slice){stored.data + 4, stored.size - 4});
        return stored.size >= 4 && load_be32(stored.data) == value->size;
    case WRITABLE_FLOAT:
        memcpy(&single, &(int32_t){(int32_t)bits}, sizeof single);
        *value = mr_double(single);
        return stored.size == size;
    case WRITABLE_VINT:
    case WRITABLE_VLONG:
        if (!vint_take(&stored, &bits) || !fits(type, bits))
            return false;
        break;
    case WRITABLE_BOOLEAN:
        bits = bits != 0;
        break;
    default:
        break;
    }
    *value = mr_make_(bits, 0, classes[type].kind, 0);
    return stored.size == size;
}

static bool encode_as_text(mr_value value, struct buffer *out)
{
    struct buffer text = {0};
    buffer_reserve(&text, 0);
    bool is_value = print_value(&text, value, (struct slice){"\t", 1});
    vint_append(out, (int64_t)text.size);
    buffer_append(out, text.data, text.size);
    buffer_clear(&text);
    return is_value;
}

static bool encode_number(enum writable type, mr_value value, struct buffer *out)
{
    bool is_integer = value.type == MR_INT || value.type == MR_LONG;
    if (classes[type].kind == MR_DOUBLE ? value.type != MR_DOUBLE
                                        : !is_integer || !fits(type, value.integer_))
        return false;
    size_t size = classes[type].size;
    uint64_t bits = (uint64_t)value.integer_;
    if (type == WRITABLE_FLOAT) {
        uint32_t single;
        memcpy(&single, &(float){(float)value.real_}, sizeof single);
        bits = single;
    }
    if (size == 0)
        vint_append(out, value.integer_);
    else
        store_word(buffer_reserve(out, size), htobe64(bits << (64 - 8 * size)));
    out->size += size;
    return true;
}

bool writable_encode_other(enum writable type, mr_value value, struct buffer *out)
{
    if (type == WRITABLE_TEXT)
        return encode_as_text(value, out);
    if (type == WRITABLE_NULL)
        return value.type == MR_NULL;
    if (classes[type].kind != MR_BYTES)
        return encode_number(type, value, out);
    if (type == WRITABLE_FOREIGN || !mr_is_string_(value))
        return false;
    copy_string(store_be32(buffer_reserve(out, 4 + (size_t)value.size), value.size), value);
    out->size += 4 + (size_t)value.size;
    return true;
}
