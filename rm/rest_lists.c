#include "rm/rest_lists.h"

#include <string.h>

void rest_query_values(const struct http_request *request, const char *name, struct strings *values)
{
    for (const struct evkeyval *item = request->query.tqh_first; item; item = item->next.tqe_next) {
        if (strcmp(item->key, name) == 0)
            strings_add_split(values, item->value, ',');
    }
}

int rest_check_choices(const struct strings *values, const char *choices, struct error *err)
{
    AUTO_STRINGS struct strings known = {0};
    strings_add_split(&known, choices, ' ');
    for (size_t i = 0; i < values->count; i++) {
        if (!rest_selects(&known, values->items[i]))
            return error_set(err, ERR_INVALID, "\"%s\" is not one of %s", values->items[i],
                             choices);
    }
    return 0;
}

bool rest_selects(const struct strings *values, const char *value)
{
    for (size_t i = 0; i < values->count; i++) {
        if (strcasecmp(values->items[i], value) == 0)
            return true;
    }
    return values->count == 0;
}
