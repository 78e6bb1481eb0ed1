#include "protocol/priority.h"

#include <strings.h>

#include "base/text.h"

int priority_parse(const char *text, const char *origin, int64_t *priority, struct error *err)
{
    static const char *const names[] = {"VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"};
    AUTO_FREE char *trimmed = text_trim(text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(trimmed, names[i]) == 0) {
            *priority = (int64_t)i + 1;
            return 0;
        }
    }
    if (text_to_int(trimmed, INT32_MIN, INT32_MAX, priority))
        return 0;
    return error_set(err, ERR_INVALID,
                     "%s is \"%s\", but must be a whole number, or VERY_LOW, LOW, NORMAL, HIGH or "
                     "VERY_HIGH for 1 to 5",
                     origin, text);
}
