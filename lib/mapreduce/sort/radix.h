/* radix.h: sorting items by one number each, most significant bits first. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sort_item {
    uint64_t prefix;
    const struct stored_record *record;
};

/* Items that tie keep their order. `scratch` has room for as many. */
void radix_sort(struct sort_item *items, struct sort_item *scratch, size_t count);
