#include "mapreduce/sort/ring.h"

#include <errno.h>
#include <pthread.h>

#include "mapreduce/sort/sort.h"

enum {
    INDEX_BYTES = 2 * sizeof(struct sort_item), /* for each record: its item, and scratch */
    GATHER_RECORDS = 32,
};

/* The records of one spill. They lie from `start` on, and go on from 0 if they reach `wrap`. */
struct segment {
    size_t start, wrap;
    size_t records;
    size_t cost;
    size_t shared_prefix; /* of all its keys */
    uint32_t *partition_sizes;
};

struct ring {
    struct ring_options options;
    struct map_file *file;
    struct region memory;
    size_t head;  /* where the next record goes */
    size_t limit; /* the ring is free from the head to here */
    struct segment filling;

    /* While `busy`, these and the file are the thread's. */
    struct segment spilling;
    struct region index;
    int result;
    struct error err;

    pthread_t thread;
    bool busy;
};

struct ring *ring_new(const struct ring_options *options, struct map_file *file)
{
    struct ring *ring = xcalloc(1, sizeof *ring);
    ring->options = *options;
    ring->file = file;
    ring->memory = region_map(MAX(options->capacity, stored_record_size(options->max_record, 0)));
    size_t most_records = options->threshold / (sizeof(struct stored_record) + INDEX_BYTES) + 1;
    ring->index = region_map(most_records * INDEX_BYTES);
    ring->filling.partition_sizes = xcalloc((size_t)file->partitions, sizeof(uint32_t));
    ring->spilling.partition_sizes = xcalloc((size_t)file->partitions, sizeof(uint32_t));
    return ring;
}

static int await_spill(struct ring *ring, struct error *err)
{
    if (ring->busy)
        pthread_join(ring->thread, NULL);
    ring->busy = false;
    if (ring->result < 0)
        *err = ring->err;
    return ring->result;
}

void ring_free(struct ring *ring)
{
    await_spill(ring, &(struct error){0});
    region_unmap(&ring->memory);
    region_unmap(&ring->index);
    free(ring->filling.partition_sizes);
    free(ring->spilling.partition_sizes);
    free(ring);
}

/* Lists the records by partition, and turns each partition's size into its end in the list. */
static void index_segment(struct ring *ring, struct segment *segment, struct sort_item *items)
{
    uint32_t *ends = segment->partition_sizes;
    for (uint32_t partition = 0, start = 0; partition < (uint32_t)ring->file->partitions;) {
        uint32_t size = ends[partition];
        ends[partition++] = start;
        start += size;
    }
    for (size_t i = 0, offset = segment->start; i < segment->records; i++) {
        const struct stored_record *record = (const void *)(ring->memory.data + offset);
        __builtin_prefetch((const char *)record + 2 * KIB);
        struct slice key = {record->bytes, record->key_size};
        items[ends[record->partition]++] =
            (struct sort_item){prefix_at(key, segment->shared_prefix), record};
        offset += stored_record_size(record->key_size, record->value_size);
        offset = offset == segment->wrap ? 0 : offset;
    }
}

static int write_items(struct run_writer *writer, const struct sort_item *items, size_t count,
                       struct error *err)
{
    for (size_t start = 0; start < count; start += GATHER_RECORDS) {
        struct record records[GATHER_RECORDS];
        size_t size = MIN(GATHER_RECORDS, count - start);
        for (size_t i = 0; i < size; i++) {
            const char *ahead = (const char *)items[MIN(start + i + size, count - 1)].record;
            records[i] = stored_record_view(items[start + i].record);
            /* The records ahead are likely to be about as long as this one. */
            size_t length = stored_record_size(records[i].key_size, records[i].value_size);
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + MIN(length / 2, 64));
            __builtin_prefetch(ahead + MIN(length, 128));
        }
        if (run_writer_add(writer, records, size, err) < 0)
            return -1;
    }
    return 0;
}

static int write_segment(struct ring *ring, struct segment *segment, bool is_last,
                         struct error *err)
{
    struct sort_item *items = (void *)ring->index.data, *scratch = items + segment->records;
    index_segment(ring, segment, items);
    map_file_begin_spill(ring->file);
    size_t start = 0;
    for (int partition = 0; partition < ring->file->partitions; partition++) {
        size_t count = segment->partition_sizes[partition] - start;
        segment->partition_sizes[partition] = 0;
        sort_items(items + start, scratch, count, segment->shared_prefix, &ring->options.order);
        if (write_items(&ring->file->writer, items + start, count, err) < 0)
            return -1;
        struct run run = run_writer_end_run(&ring->file->writer);
        run.shared_prefix = (uint32_t)segment->shared_prefix;
        map_file_add_run(ring->file, partition, &run);
        start += count;
    }
    return map_file_end_spill(ring->file, is_last, err);
}

static void *spill(void *arg)
{
    struct ring *ring = arg;
    ring->result = write_segment(ring, &ring->spilling, false, &ring->err);
    return NULL;
}

static int start_spill(struct ring *ring, struct error *err)
{
    if (await_spill(ring, err) < 0)
        return -1;
    uint32_t *zeroed = ring->spilling.partition_sizes;
    ring->spilling = ring->filling;
    ring->filling = (struct segment){.partition_sizes = zeroed};
    ring->limit = ring->head;
    if (ring->options.order.compare) {
        spill(ring);
        return await_spill(ring, err);
    }
    errno = pthread_create(&ring->thread, NULL, spill, ring);
    ring->busy = errno == 0;
    return ring->busy ? 0 : error_errno(err, "cannot start a thread to spill");
}

/* Moves the head and the limit so that `size` bytes lie between them, if there is such room. */
static bool find_room(struct ring *ring, size_t size)
{
    if (!ring->busy && ring->filling.records == 0) {
        ring->head = 0;
        ring->limit = MAX(size, ring->options.capacity);
        return true;
    }
    /* Copying and sorting both reach into the padding, so the head stays that far behind. */
    size_t tail = ring->busy ? ring->spilling.start : ring->filling.start;
    size_t before_tail = tail > 2 * PADDING ? tail - 2 * PADDING : 0;
    ring->limit = ring->head > tail ? ring->options.capacity : before_tail;
    if (ring->head + size <= ring->limit)
        return true;
    if (ring->head <= tail || size > before_tail)
        return false;
    ring->filling.wrap = ring->filling.records > 0 ? ring->head : 0;
    ring->head = 0;
    ring->limit = before_tail;
    return true;
}

static int make_room(struct ring *ring, size_t size, struct error *err)
{
    if (ring->filling.cost >= ring->options.threshold && ring->filling.records > 0) {
        if (start_spill(ring, err) < 0)
            return -1;
        ring->head += PADDING;
    }
    while (!find_room(ring, size))
        if ((ring->busy ? await_spill(ring, err) : start_spill(ring, err)) < 0)
            return -1;
    return 0;
}

int ring_add(struct ring *ring, int partition, struct slice key, struct slice value,
             struct error *err)
{
    struct segment *segment = &ring->filling;
    size_t size = stored_record_size(key.size, value.size);
    if (UNLIKELY(ring->head + size > ring->limit || segment->cost >= ring->options.threshold) &&
        make_room(ring, size, err) < 0)
        return -1;

    struct stored_record *record = (void *)(ring->memory.data + ring->head);
    __builtin_prefetch((char *)record + KIB, 1);
    *record = (struct stored_record){(uint32_t)key.size, (uint32_t)value.size, (uint32_t)partition};
    padded_copy(padded_copy(record->bytes, key.data, key.size), value.data, value.size);
    if (segment->records++ == 0) {
        segment->start = ring->head;
        segment->shared_prefix = key.size;
    } else if (segment->shared_prefix > 0) {
        const struct stored_record *first = (const void *)(ring->memory.data + segment->start);
        segment->shared_prefix =
            padded_common_prefix(first->bytes, key.data, MIN(segment->shared_prefix, key.size));
    }
    segment->cost += size + INDEX_BYTES;
    segment->partition_sizes[partition]++;
    ring->head += size;
    return 0;
}

int ring_finish(struct ring *ring, struct error *err)
{
    return await_spill(ring, err) < 0 ? -1 : write_segment(ring, &ring->filling, true, err);
}
