#include "protocol/countables.h"

#include <string.h>

#include "base/text.h"
#include "protocol/resources.h"

bool countable_name_is_valid(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return *name >= 'a' && !name[length] && length <= COUNTABLE_MAX_NAME_BYTES;
}

int countables_add(json_t *counts, const char *name, const char *count, const char *origin,
                   struct error *err)
{
    AUTO_FREE char *trimmed = text_trim(count);
    int64_t units;
    if (!countable_name_is_valid(name))
        return error_set(err, ERR_INVALID,
                         "%s: \"%s\" cannot name a resource; use up to %d small letters, digits "
                         "and _",
                         origin, name, COUNTABLE_MAX_NAME_BYTES);
    if (!text_to_int(trimmed, 0, COUNTABLE_MAX_UNITS, &units))
        return error_set(err, ERR_INVALID,
                         "%s: the count of %s is \"%s\", but must be from 0 to %d", origin, name,
                         count, COUNTABLE_MAX_UNITS);
    if (units > 0)
        json_object_set_new(counts, name, json_integer(units));
    else
        json_object_del(counts, name);
    return 0;
}

json_t *countables_from_conf(const struct conf *conf, enum conf_id gpu_key, struct error *err)
{
    size_t prefix_length = strlen(conf_name(gpu_key)) - strlen("gpu");
    AUTO_FREE char *prefix = xstrndup(conf_name(gpu_key), prefix_length);
    json_auto_t *settings = conf_family(conf, prefix), *counts = json_object();
    const char *key;
    json_t *count;
    json_object_foreach (settings, key, count)
        if (countables_add(counts, key + prefix_length, json_string_value(count), key, err) < 0)
            return NULL;
    return json_incref(counts);
}
