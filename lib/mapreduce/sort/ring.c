#include "mapreduce/sort/ring.h"

#include <errno.h>
#include <pthread.h>

enum {
    INDEX_BYTES = 2 * sizeof(struct sort_item), /* for each record: its item, and scratch */
    GATHER_DISTANCE = 32,
};

/* The records of one spill. They lie from `start` on, and go on from 0 if they reach `wrap`. */
struct segment {
    size_t start, wrap;
    size_t records;
    size_t cost;
    struct likeness likeness;
    uint32_t *partition_sizes;
};

struct ring {
    struct ring_options options;
    struct map_file *file;
    struct region memory;
    size_t head;  /* where the next record goes */
    size_t limit; /* the ring is free from the head to here */
    struct segment filling;
    struct stored_record *batch[RING_BATCH]; /* its last records, which have no partition yet */
    size_t batch_size;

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
            (struct sort_item){prefix_at(key, segment->likeness.key_prefix), record};
        offset += stored_record_size(record->key_size, record->value_size);
        offset = offset == segment->wrap ? 0 : offset;
    }
}

static int write_sorted(struct ring *ring, struct likeness likeness, struct sort_item *items,
                        struct sort_item *scratch, size_t count, struct error *err)
{
    struct run_writer *writer = &ring->file->writer;
    sort_begin(items, scratch, count, &ring->options.order);
    for (size_t i = 0, settled = 0; i < count; i++) {
        if (i >= settled && sort_is_tie(items + i, count - i))
            settled = i + sort_first_tie(items + i, scratch, count - i, likeness);
        struct record record = stored_record_view(items[i].record);
        /* The records ahead are likely to be about as long as this one. */
        sort_item_prefetch(&items[MIN(i + GATHER_DISTANCE, count - 1)],
                           MAX((size_t)record.key_size + record.value_size, 32));
        if (run_writer_add(writer, record, err) < 0)
            return -1;
    }
    return run_writer_end_block(writer, err);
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
        if (write_sorted(ring, segment->likeness, items + start, scratch, count, err) < 0)
            return -1;
        struct run run = run_writer_end_run(&ring->file->writer);
        run.likeness = segment->likeness;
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

__attribute__((noinline)) static void finish_batch(struct ring *ring)
{
    size_t count = ring->batch_size;
    if (count == 0)
        return;
    ring->batch_size = 0;
    ring->options.partition(ring->options.partition_arg, ring->batch, count);

    struct segment *segment = &ring->filling;
    if (segment->records == count)
        segment->likeness = likeness_of(stored_record_view(*ring->batch));
    struct record first = stored_record_view((const void *)(ring->memory.data + segment->start));
    struct likeness likeness = segment->likeness;
    for (size_t i = 0; i < count; i++) {
        segment->partition_sizes[ring->batch[i]->partition]++;
        likeness = likeness_with(likeness, first, stored_record_view(ring->batch[i]));
    }
    segment->likeness = likeness;
}

static int start_spill(struct ring *ring, struct error *err)
{
    finish_batch(ring);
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

__attribute__((noinline)) static int make_room(struct ring *ring, size_t size, struct error *err)
{
    if (ring->filling.cost >= ring->options.threshold && ring->filling.records > 0) {
        if (start_spill(ring, err) < 0)
            return -1;
        ring->head += PADDING;
    }
    while (!find_room(ring, size))
        if ((ring->busy ? await_spill(ring, err) : start_spill(ring, err)) < 0)
            return -1;
    if (ring->filling.records == 0)
        ring->filling.start = ring->head;
    return 0;
}

int ring_add(struct ring *ring, struct slice key, struct slice value, struct error *err)
{
    struct segment *segment = &ring->filling;
    size_t size = stored_record_size(key.size, value.size);
    if (UNLIKELY(ring->head + size > ring->limit || segment->cost >= ring->options.threshold) &&
        make_room(ring, size, err) < 0)
        return -1;

    struct stored_record *record = (void *)(ring->memory.data + ring->head);
    __builtin_prefetch((char *)record + KIB, 1);
    record->key_size = (uint32_t)key.size;
    record->value_size = (uint32_t)value.size;
    segment->records++;
    segment->cost += size + INDEX_BYTES;
    ring->head += size;
    padded_copy(padded_copy(record->bytes, key.data, key.size), value.data, value.size);
    ring->batch[ring->batch_size++] = record;
    if (ring->batch_size == ring->options.batch)
        finish_batch(ring);
    return 0;
}

int ring_finish(struct ring *ring, struct error *err)
{
    finish_batch(ring);
    return await_spill(ring, err) < 0 ? -1 : write_segment(ring, &ring->filling, true, err);
}
