#include "mapreduce/record/print.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    NUMBER_SIZE = 32
};

static void print_string(struct buffer *out, const char *string)
{
    buffer_append(out, string, strlen(string));
}

static void print_integer(struct buffer *out, int64_t number)
{
    char *to = buffer_reserve(out, NUMBER_SIZE);
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t size = 1 + (number < 0);
    for (uint64_t power = 10; power <= magnitude; power *= 10)
        size++;
    out->size += size;
    *to = '-';
    do
        to[--size] = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
}

/* The fewest digits that read back as `magnitude`. Returns the power of ten of the first. */
static int shortest_digits(double magnitude, char digits[NUMBER_SIZE])
{
    char text[NUMBER_SIZE];
    int precision = magnitude < DBL_MIN ? 2 : DBL_DIG;
    do
        snprintf(text, sizeof text, "%.*e", precision - 1, magnitude);
    while (precision++ < DBL_DECIMAL_DIG && strtod(text, NULL) != magnitude);

    const char *exponent = strchr(text, 'e');
    size_t count = 0;
    for (const char *c = text; c < exponent; c++)
        if (*c >= '0' && *c <= '9')
            digits[count++] = *c;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    digits[count] = '\0';
    return (int)strtol(exponent + 1, NULL, 10);
}

static void print_fraction(struct buffer *out, double magnitude)
{
    char digits[NUMBER_SIZE] = "";
    int power = shortest_digits(magnitude, digits);
    char *to = buffer_reserve(out, 2 * NUMBER_SIZE);
    if (power < -3 || power >= 7)
        out->size += (size_t)sprintf(to, "%c.%sE%d", *digits, digits[1] ? digits + 1 : "0", power);
    else if (power < 0)
        out->size += (size_t)sprintf(to, "0.%.*s%s", -power - 1, "00", digits);
    else
        out->size += (size_t)sprintf(to, "%.*s.%s", power + 1, digits, digits + power + 1);
}

/* As Java's Double.toString. */
static void print_double(struct buffer *out, double number)
{
    if (isnan(number)) {
        print_string(out, "NaN");
        return;
    }
    double magnitude = fabs(number);
    if (signbit(number))
        print_string(out, "-");
    if (isinf(number)) {
        print_string(out, "Infinity");
    } else if (magnitude < 1e7 && magnitude == (double)(int64_t)magnitude) {
        print_integer(out, (int64_t)magnitude);
        print_string(out, ".0");
    } else {
        print_fraction(out, magnitude);
    }
}

static void print_hex(struct buffer *out, mr_value bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *to = buffer_reserve(out, 3 * (size_t)bytes.size);
    for (uint32_t i = 0; i < bytes.size; i++) {
        if (i > 0)
            *to++ = ' ';
        *to++ = digits[(unsigned char)bytes.data[i] >> 4];
        *to++ = digits[bytes.data[i] & 15];
    }
    out->size = (size_t)(to - out->data);
}

bool print_other_field(struct buffer *out, mr_value value)
{
    switch (value.type) {
    case MR_BYTES:
        print_hex(out, value);
        return true;
    case MR_INT:
    case MR_LONG:
        print_integer(out, value.integer_);
        return true;
    case MR_DOUBLE:
        print_double(out, value.real_);
        return true;
    default:
        return value.type == MR_NULL;
    }
}
