#include "conf/keys.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"

/* clang-format off */
#define TEXT              {CONF_TEXT}
#define CHOICE(words)     {CONF_CHOICE, .choices = words}
#define BOOLEAN           {CONF_BOOLEAN, .choices = "false|true"}
#define INTEGER(min, max) {CONF_INTEGER, min, max}
#define MEGABYTES(min)    {CONF_INTEGER, min, INT32_MAX}
#define VCORES            {CONF_INTEGER, 1, 65536}
#define BYTES(min, max)   {CONF_BYTES, min, max}
#define MILLIS(min, max)  {CONF_MILLIS, min, max}
#define FRACTION          {CONF_FRACTION}
/* clang-format on */

const struct conf_key conf_keys[CONF_KEY_COUNT] = {
#define KEY(id, name, owner, ...) [CONF_##id] = {name, CONF_FOR_##owner, __VA_ARGS__},
#include "conf/keys.def"
#undef KEY
};

static const struct unit {
    enum conf_type type;
    const char *suffix;
    int64_t factor;
} units[] = {
    {CONF_BYTES, "k", INT64_C(1) << 10},
    {CONF_BYTES, "m", INT64_C(1) << 20},
    {CONF_BYTES, "g", INT64_C(1) << 30},
    {CONF_BYTES, "t", INT64_C(1) << 40},
    {CONF_BYTES, "p", INT64_C(1) << 50},
    {CONF_MILLIS, "ms", 1},
    {CONF_MILLIS, "s", 1000},
    {CONF_MILLIS, "m", 60 * 1000},
    {CONF_MILLIS, "h", 60 * 60 * 1000},
    {CONF_MILLIS, "d", 24 * 60 * 60 * 1000},
};

const struct conf_key *conf_key_find(const char *name)
{
    for (const struct conf_key *key = conf_keys; key < conf_keys + CONF_KEY_COUNT; key++) {
        if (strcasecmp(name, key->name) == 0 ||
            (key->older_name && strcasecmp(name, key->older_name) == 0))
            return key;
    }
    return NULL;
}

const char *conf_key_suggest(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < CONF_KEY_COUNT; i++) {
        suggestion_offer(&suggestion, conf_keys[i].name);
        if (conf_keys[i].older_name)
            suggestion_offer(&suggestion, conf_keys[i].older_name);
    }
    return suggestion.best;
}

static char *describe_range(const struct conf_key *key, const char *noun, const char *suffixes)
{
    if (key->value.max >= INT32_MAX)
        return xformat("%s from %" PRId64 " up%s", noun, key->value.min, suffixes);
    return xformat("%s from %" PRId64 " to %" PRId64 "%s", noun, key->value.min, key->value.max,
                   suffixes);
}

char *conf_key_describe(const struct conf_key *key)
{
    AUTO_STRINGS struct strings choices = {0};
    switch (key->value.type) {
    case CONF_CHOICE:
    case CONF_BOOLEAN:
        strings_add_split(&choices, key->value.choices, '|');
        return strings_join(&choices, " or ");
    case CONF_INTEGER:
        return describe_range(key, "a whole number", "");
    case CONF_BYTES:
        return describe_range(key, "bytes", ", or with k, m, g or t");
    case CONF_MILLIS:
        return describe_range(key, "milliseconds", ", or with s, m, h or d");
    case CONF_FRACTION:
        return xstrdup("a number from 0 to 1");
    case CONF_TEXT:
        break;
    }
    return xstrdup("text");
}

static bool parse_choice(const struct conf_key *key, const char *text, int64_t *index)
{
    AUTO_STRINGS struct strings choices = {0};
    strings_add_split(&choices, key->value.choices, '|');
    for (*index = 0; *index < (int64_t)choices.count; ++*index) {
        if (strcasecmp(text, choices.items[*index]) == 0)
            return true;
    }
    return false;
}

static bool parse_number(const struct conf_key *key, const char *text, int64_t *number)
{
    char *suffix;
    errno = 0;
    *number = strtoll(text, &suffix, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (suffix == text || errno)
        return false;

    int64_t factor = *suffix ? 0 : 1;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].type == key->value.type && strcasecmp(suffix, units[i].suffix) == 0)
            factor = units[i].factor;
    }
    return factor && !__builtin_mul_overflow(*number, factor, number) &&
           *number >= key->value.min && *number <= key->value.max;
}

static bool parse_fraction(const char *text, double *fraction)
{
    char *end;
    *fraction = strtod(text, &end);
    return end != text && !*end && *fraction >= 0 && *fraction <= 1;
}

static bool parse(const struct conf_key *key, const char *text, union conf_value *value)
{
    switch (key->value.type) {
    case CONF_CHOICE:
    case CONF_BOOLEAN:
        return parse_choice(key, text, &value->integer);
    case CONF_INTEGER:
    case CONF_BYTES:
    case CONF_MILLIS:
        return parse_number(key, text, &value->integer);
    case CONF_FRACTION:
        return parse_fraction(text, &value->fraction);
    case CONF_TEXT:
        break;
    }
    value->integer = 0;
    return true;
}

int conf_key_parse(const struct conf_key *key, const char *text, union conf_value *value,
                   struct error *err)
{
    AUTO_FREE char *trimmed = text_trim(text);
    if (parse(key, trimmed, value))
        return 0;
    AUTO_FREE char *accepted = conf_key_describe(key);
    return error_set(err, ERR_INVALID, "%s is \"%s\", but must be %s", key->name, text, accepted);
}
