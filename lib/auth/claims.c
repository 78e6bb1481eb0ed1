#include "auth/claims.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"

#define TOKEN_FAMILY "bobbin"
#define TOKEN_VERSION TOKEN_FAMILY "1"
#define ABSENT "-"

enum field {
    VERSION,
    KEY_ID,
    SCOPE,
    USER,
    NODE,
    CONTAINER,
    INCARNATION,
    START_BY,
    MEMORY,
    VCORES,
    UNITS, /* left out if there are none */
    SIGNATURE,
    FIELD_COUNT,
};

enum {
    MAX_TOKEN_BYTES = 1024,
};

/* By bit number. */
static const char *const scope_names[] = {"user", "node", "appmaster", "container"};

bool claims_name_is_valid(const char *name, size_t size)
{
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("._-:@$[]", *at))
            return false;
    }
    return isalnum((unsigned char)name[strspn(name, "_[:")]) && strlen(name) < size;
}

void claims_add_units(struct claims *claims, const char *name, uint64_t indexes)
{
    size_t length = strlen(claims->units);
    snprintf(claims->units + length, sizeof claims->units - length, "%s%s:%" PRIx64,
             length ? "." : "", name, indexes);
}

uint64_t claims_units(const struct claims *claims, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = claims->units; *at; at += strcspn(at, "."), at += *at == '.') {
        if (strncmp(at, name, length) == 0 && at[length] == ':')
            return strtoull(at + length + 1, NULL, 16);
    }
    return 0;
}

static const char *or_absent(const char *name)
{
    return *name ? name : ABSENT;
}

char *claims_format(const struct claims *claims, const char *key_id)
{
    return xformat(
        TOKEN_VERSION "/%s/%s/%s/%s/%s/%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64 "%s%s", key_id,
        scope_names[__builtin_ctz(claims->scope)], or_absent(claims->user), or_absent(claims->node),
        or_absent(claims->container), claims->incarnation, claims->start_by_ms, claims->memory_mb,
        claims->vcores, *claims->units ? "/" : "", claims->units);
}

static bool read_name(const char *field, char *name, size_t size)
{
    if (strcmp(field, ABSENT) == 0)
        return true;
    snprintf(name, size, "%s", field);
    return claims_name_is_valid(field, size);
}

static bool read_fields(char *const *fields, struct claims *claims)
{
    *claims = (struct claims){0};
    for (size_t bit = 0; bit < COUNT_OF(scope_names); bit++) {
        if (strcmp(fields[SCOPE], scope_names[bit]) == 0)
            claims->scope = 1 << bit;
    }
    return claims->scope && read_name(fields[USER], claims->user, sizeof claims->user) &&
           read_name(fields[NODE], claims->node, sizeof claims->node) &&
           read_name(fields[CONTAINER], claims->container, sizeof claims->container) &&
           text_to_int(fields[INCARNATION], 0, INT64_MAX, &claims->incarnation) &&
           text_to_int(fields[START_BY], 0, INT64_MAX, &claims->start_by_ms) &&
           text_to_int(fields[MEMORY], 0, INT64_MAX, &claims->memory_mb) &&
           text_to_int(fields[VCORES], 0, INT64_MAX, &claims->vcores);
}

int claims_parse(const char *token, struct claims *claims, struct error *err)
{
    if (text_starts_with(token, TOKEN_FAMILY) && !text_starts_with(token, TOKEN_VERSION "/"))
        return error_set(err, ERR_UNAUTHORIZED, "the token is from another version of Bobbin");
    AUTO_STRINGS struct strings fields = {0};
    if (text_starts_with(token, TOKEN_VERSION "/") && strlen(token) <= MAX_TOKEN_BYTES)
        strings_add_split(&fields, token, '/');
    if (fields.count < FIELD_COUNT - 1 || fields.count > FIELD_COUNT ||
        !read_fields(fields.items, claims) ||
        (fields.count == FIELD_COUNT &&
         !read_name(fields.items[UNITS], claims->units, sizeof claims->units)))
        return error_set(err, ERR_UNAUTHORIZED, "that is not a token; `mr token` prints one");
    return 0;
}

bool tokens_equal(const char *a, const char *b)
{
    size_t length = strlen(a);
    if (length != strlen(b))
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(a[i] ^ b[i]);
    return difference == 0;
}
