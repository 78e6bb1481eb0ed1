#include "protocol/ranges.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/strings.h"
#include "base/text.h"

void ranges_add(struct ranges *set, int64_t first, int64_t last)
{
    /* The ranges from `begin` up to `end` touch the new one, which takes their place. */
    size_t end = set->count;
    while (end > 0 && set->items[end - 1].first > last + 1)
        end--;
    size_t begin = end;
    for (; begin > 0 && set->items[begin - 1].last + 1 >= first; begin--) {
        first = MIN(first, set->items[begin - 1].first);
        last = MAX(last, set->items[begin - 1].last);
    }
    if (begin == end)
        set->items = xreallocarray(set->items, set->count + 1, sizeof *set->items);
    memmove(&set->items[begin + 1], &set->items[end], (set->count - end) * sizeof *set->items);
    set->items[begin] = (struct range){first, last};
    set->count = set->count + 1 - (end - begin);
}

void ranges_clear(struct ranges *set)
{
    free(set->items);
    *set = (struct ranges){0};
}

static int compare_with_range(const void *key, const void *item)
{
    int64_t index = *(const int64_t *)key;
    const struct range *range = item;
    return (index > range->last) - (index < range->first);
}

bool ranges_has(const struct ranges *set, int64_t index)
{
    return set->count > 0 &&
           bsearch(&index, set->items, set->count, sizeof *set->items, compare_with_range);
}

int64_t ranges_size(const struct ranges *set)
{
    int64_t size = 0;
    for (size_t i = 0; i < set->count; i++)
        size += set->items[i].last - set->items[i].first + 1;
    return size;
}

int ranges_parse(struct ranges *set, const char *text, int64_t max, struct error *err)
{
    AUTO_STRINGS struct strings pieces = {0};
    strings_add_split(&pieces, text, ',');
    if (pieces.count == 0)
        return error_set(err, ERR_INVALID, "expected a list such as 3,17-20");
    for (size_t i = 0; i < pieces.count; i++) {
        AUTO_FREE char *piece = text_trim(pieces.items[i]);
        AUTO_FREE char *head = xstrndup(piece, strcspn(piece, "-"));
        const char *tail = piece[strlen(head)] ? piece + strlen(head) + 1 : head;
        int64_t first, last;
        if (!text_to_int(head, 0, max, &first) || !text_to_int(tail, first, max, &last))
            return error_set(err, ERR_INVALID,
                             "\"%s\" is not an index from 0 to %" PRId64
                             ", or a rising range of them",
                             piece, max);
        ranges_add(set, first, last);
    }
    return 0;
}

char *ranges_format(const struct ranges *set)
{
    AUTO_STRINGS struct strings pieces = {0};
    for (size_t i = 0; i < set->count; i++) {
        struct range range = set->items[i];
        strings_add_owned(&pieces, range.first == range.last
                                       ? xformat("%" PRId64, range.first)
                                       : xformat("%" PRId64 "-%" PRId64, range.first, range.last));
    }
    return strings_join(&pieces, ",");
}
