#include "base/choices.h"

#include <strings.h>

int choices_check(const struct strings *values, const char *choices, struct error *err)
{
    AUTO_STRINGS struct strings known = {0};
    strings_add_split(&known, choices, ' ');
    for (size_t i = 0; i < values->count; i++) {
        if (!choices_include(&known, values->items[i]))
            return error_set(err, ERR_INVALID, "\"%s\" is not one of %s", values->items[i],
                             choices);
    }
    return 0;
}

bool choices_include(const struct strings *values, const char *value)
{
    for (size_t i = 0; i < values->count; i++) {
        if (strcasecmp(values->items[i], value) == 0)
            return true;
    }
    return values->count == 0;
}
