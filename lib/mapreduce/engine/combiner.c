#include "mapreduce/engine/combiner.h"

enum {
    SLOTS = 256,
    QUEUE_RECORDS = 128,
    QUEUE_BYTES = 64 * KIB,
};

/* Its key and value lie in `queued_bytes`, after those of the one before. */
struct queued {
    uint32_t hash, key_size, value_size;
};

struct combiner {
    struct context *context;
    mr_task *mapper;
    struct key_table table;
    struct fold *fold;
    uint64_t records; /* since the table was last emptied */

    struct queued queue[QUEUE_RECORDS];
    size_t queue_length;
    struct buffer queued_bytes;
    struct mr_slot_ slots[SLOTS];
};

struct combiner *combiner_new(struct context *context, mr_task *mapper, struct record_sink sink)
{
    struct combiner *combiner = xcalloc(1, sizeof *combiner);
    combiner->context = context;
    combiner->mapper = mapper;
    size_t slack = context->budget.max_record + QUEUE_BYTES + SLOTS * 2 * MAX_LIST_BYTES;
    key_table_init(&combiner->table, context->budget.table, slack);
    combiner->fold = fold_new(context, &combiner->table, sink);

    mr_type key = context->job.key, value = context->job.value;
    mapper->slot_ = mapper->slots_end_ = combiner->slots;
    mapper->index_ = combiner->table.index;
    if ((type_is_plain(key) || type_is_fixed(key)) && type_is_fixed(value)) {
        mapper->slots_end_ += SLOTS;
        mapper->slot_types_ = (key & FIELD_KIND) << 16 | (value & FIELD_KIND);
    }
    return combiner;
}

void combiner_free(struct combiner *combiner)
{
    fold_free(combiner->fold);
    key_table_destroy(&combiner->table);
    buffer_clear(&combiner->queued_bytes);
    free(combiner);
}

static void begin_batch(struct combiner *combiner, size_t count)
{
    bool repeats_could_overflow = combiner->records + count > UINT32_MAX;
    if (repeats_could_overflow || !key_table_make_room(&combiner->table, count)) {
        fold_drain(combiner->fold);
        key_table_empty(&combiner->table);
        combiner->records = 0;
    }
    combiner->mapper->index_ = combiner->table.index;
    combiner->records += count;
    combiner->context->status->counters[COMBINE_INPUT_RECORDS] += (int64_t)count;
}

static bool is_repeat(const struct key_entry *entry, const struct mr_slot_ *slot)
{
    return key_entry_has_short(entry, slot->key, slot->key_size) &&
           LIKELY(entry->value == slot->value) && LIKELY(entry->repeats > 0);
}

/* Counts the records that only repeat their entry's value. Lists the others, and returns how
 * many they are. */
__attribute__((noinline)) static size_t count_repeats(const struct key_table *shared,
                                                      const struct mr_slot_ *slots, size_t count,
                                                      const struct mr_slot_ **others,
                                                      size_t *key_bytes)
{
    /* A copy, which the compiler can keep in registers. */
    const struct key_table table = {
        .index = shared->index, .arena = shared->arena, .place_mask = shared->place_mask};
    struct key_entry *guesses[SLOTS];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(guesses[i] = key_table_first_guess(&table, slots[i].hash), 1);
    size_t other_count = 0, bytes = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        bytes += slots[i].key_size;
        if (is_repeat(guesses[i], &slots[i])) {
            guesses[i]->repeats++;
        } else {
            __builtin_prefetch(key_table_guess(&table, slots[i].hash), 1);
            others[other_count++] = &slots[i];
        }
    }
    *key_bytes = bytes;
    return other_count;
}

/* Records may overtake each other within a batch, but in a way that must not depend on the hash:
 * a repeat that the guess missed is counted before any value is added. */
static void add_others(struct combiner *combiner, const struct mr_slot_ **others, size_t count)
{
    struct key_entry *entries[SLOTS];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mr_slot_ *slot = others[i];
        struct key_entry *entry =
            key_table_enter_short(&combiner->table, slot->key, slot->key_size, slot->hash);
        if (!key_entry_repeat(entry, slot->value)) {
            key_entry_prefetch_list(entry);
            entries[left] = entry;
            others[left++] = slot;
        }
    }
    for (size_t i = 0; i < left; i++)
        fold_add_number(combiner->fold, entries[i], others[i]->value);
}

static void flush_slots(struct combiner *combiner)
{
    const struct mr_slot_ *slots = combiner->slots, *others[SLOTS];
    size_t count = (size_t)(combiner->mapper->slot_ - slots);
    combiner->mapper->slot_ = combiner->slots;
    begin_batch(combiner, count);
    size_t key_bytes;
    add_others(combiner, others, count_repeats(&combiner->table, slots, count, others, &key_bytes));

    int64_t *counters = combiner->context->status->counters;
    counters[MAP_OUTPUT_RECORDS] += (int64_t)count;
    counters[MAP_OUTPUT_BYTES] += (int64_t)(key_bytes + count * sizeof slots->value);
}

static void hash_queue(struct combiner *combiner)
{
    const char *bytes = combiner->queued_bytes.data;
    for (size_t i = 0; i < combiner->queue_length; i++) {
        struct queued *record = &combiner->queue[i];
        record->hash = key_table_hash(&combiner->table, (struct slice){bytes, record->key_size});
        __builtin_prefetch(key_table_cell(&combiner->table, record->hash));
        bytes += record->key_size + record->value_size;
    }
}

static void flush_queue(struct combiner *combiner)
{
    size_t count = combiner->queue_length;
    const struct queued *queue = combiner->queue;
    begin_batch(combiner, count);
    hash_queue(combiner);
    for (size_t i = 0; i < count; i++) {
        const struct key_entry *guess = key_table_guess(&combiner->table, queue[i].hash);
        __builtin_prefetch(guess, 1);
        __builtin_prefetch(guess->key + queue[i].key_size);
    }
    struct key_entry *entries[QUEUE_RECORDS];
    struct slice values[QUEUE_RECORDS];
    const char *bytes = combiner->queued_bytes.data;
    for (size_t i = 0; i < count; i++) {
        entries[i] = key_table_enter(&combiner->table, (struct slice){bytes, queue[i].key_size},
                                     queue[i].hash);
        key_entry_prefetch_list(entries[i]);
        values[i] = (struct slice){bytes + queue[i].key_size, queue[i].value_size};
        bytes = values[i].data + values[i].size;
    }
    mr_type type = combiner->context->job.value;
    for (size_t i = 0; i < count; i++) {
        if (type_is_fixed(type))
            fold_add_number(combiner->fold, entries[i],
                            fixed_decode(type, values[i].data).integer_);
        else
            fold_add_string(combiner->fold, entries[i], values[i]);
    }
    combiner->queue_length = combiner->queued_bytes.size = 0;
}

void combiner_add(struct combiner *combiner, struct slice key, struct slice value)
{
    /* The table holds a number as mr_emit leaves it in a slot. */
    int64_t number[PADDING / sizeof(int64_t)];
    if (type_is_fixed(combiner->context->job.key)) {
        number[0] = fixed_decode(combiner->context->job.key, key.data).integer_;
        key = (struct slice){(const char *)number, sizeof *number};
    }
    combiner->queue[combiner->queue_length++] =
        (struct queued){.key_size = (uint32_t)key.size, .value_size = (uint32_t)value.size};
    struct buffer *bytes = &combiner->queued_bytes;
    char *to = buffer_reserve(bytes, key.size + value.size);
    padded_copy(padded_copy(to, key.data, key.size), value.data, value.size);
    bytes->size += key.size + value.size;

    if (combiner->queue_length == QUEUE_RECORDS || bytes->size >= QUEUE_BYTES)
        flush_queue(combiner);
    if (combiner->mapper->slot_ == combiner->slots + SLOTS)
        flush_slots(combiner);
}

void combiner_finish(struct combiner *combiner)
{
    flush_slots(combiner);
    flush_queue(combiner);
    fold_drain(combiner->fold);
}
