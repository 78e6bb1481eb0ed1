#include "mapreduce/record/bytes.h"

#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 * MIB,
    /* Faulting this much in small pages costs what clearing one huge page does. */
    SMALL_PAGES = 256 * KIB,
};

void buffer_grow(struct buffer *buffer, size_t more)
{
    buffer->capacity = MAX(buffer->size + more + PADDING, buffer->capacity / 2 * 3);
    buffer->data = xreallocarray(buffer->data, buffer->capacity + PADDING, 1);
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

struct region region_map(size_t size)
{
    size_t huge = size > SMALL_PAGES ? round_up(size, HUGE_PAGE) : 0;
    size_t mapped = huge ? SMALL_PAGES + HUGE_PAGE + huge : size + PADDING;
    char *mapping = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        out_of_memory();
    if (!huge)
        return (struct region){mapping, mapping, mapped};

    char *boundary = (char *)round_up((uintptr_t)mapping + SMALL_PAGES, HUGE_PAGE);
    madvise(boundary, huge, MADV_HUGEPAGE);
    return (struct region){boundary - SMALL_PAGES, mapping, mapped};
}

void region_unmap(struct region *region)
{
    if (region->mapping)
        munmap(region->mapping, region->mapped);
    *region = (struct region){0};
}
