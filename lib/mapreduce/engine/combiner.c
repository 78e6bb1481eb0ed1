#include "mapreduce/engine/combiner.h"

enum {
    SLOTS = 256,
    QUEUE_RECORDS = 64,
    QUEUE_BYTES = 64 * KIB,
};

/* Its key and value lie in `queued_bytes`, after those of the one before. */
struct queued {
    uint64_t hash;
    uint32_t key_size, value_size;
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
    combiner->records += count;
    combiner->context->status->counters[COMBINE_INPUT_RECORDS] += (int64_t)count;
}

/* mr_emit leaves a number as it is. */
static void encode_number_keys(struct mr_slot_ *slots, size_t count, mr_type type)
{
    for (struct mr_slot_ *slot = slots; slot < slots + count; slot++) {
        store_word(slot->key, htobe64(fixed_rank(type, (int64_t)load_word(slot->key))));
        slot->key_size = fixed_size(type);
    }
}

/* Returns the keys' total size. */
static size_t hash_slots(const struct key_table *restrict table, struct mr_slot_ *restrict slots,
                         size_t count, uint64_t *restrict hashes)
{
    size_t key_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        struct short_key key = short_key_load(slots[i].key, slots[i].key_size);
        store_word(slots[i].key, key.words[0]);
        store_word(slots[i].key + 8, key.words[1]);
        key_bytes += slots[i].key_size;
        hashes[i] = short_key_hash(table, key);
        __builtin_prefetch(key_table_cell(table, hashes[i]));
    }
    return key_bytes;
}

static bool is_repeat(const struct key_entry *entry, const struct mr_slot_ *slot)
{
    uint64_t difference = (load_word(entry->key) ^ load_word(slot->key)) |
                          (load_word(entry->key + 8) ^ load_word(slot->key + 8)) |
                          (entry->key_size ^ slot->key_size) |
                          (uint64_t)(entry->value ^ slot->value);
    return (difference == 0) & (entry->repeats > 0);
}

/* Counts the records that only repeat their entry's value. Lists the others, and returns how
 * many they are. */
static size_t count_repeats(const struct key_table *table, const struct mr_slot_ *slots,
                            const uint64_t *hashes, size_t count, uint16_t *others)
{
    struct key_entry *guesses[SLOTS];
    for (size_t i = 0; i < count; i++) {
        guesses[i] = key_table_guess(table, hashes[i]);
        __builtin_prefetch(guesses[i], 1);
    }
    size_t other_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool repeat = is_repeat(guesses[i], &slots[i]);
        guesses[i]->repeats += repeat;
        others[other_count] = (uint16_t)i;
        other_count += !repeat;
    }
    return other_count;
}

/* Records may overtake each other within a batch, but in a way that must not depend on the hash:
 * a repeat that the guess missed is counted before any value is added. */
static void add_others(struct combiner *combiner, const uint64_t *hashes, uint16_t *others,
                       size_t count)
{
    struct key_entry *entries[SLOTS];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mr_slot_ *slot = &combiner->slots[others[i]];
        struct key_entry *entry = key_table_enter(
            &combiner->table, (struct slice){slot->key, slot->key_size}, hashes[others[i]]);
        if (!key_entry_repeat(entry, slot->value)) {
            __builtin_prefetch(entry->repeats ? NULL : entry->list, 1);
            entries[left] = entry;
            others[left++] = others[i];
        }
    }
    for (size_t i = 0; i < left; i++)
        fold_add_number(combiner->fold, entries[i], combiner->slots[others[i]].value);
}

static void flush_slots(struct combiner *combiner)
{
    const struct mr_job *job = &combiner->context->job;
    size_t count = (size_t)(combiner->mapper->slot_ - combiner->slots);
    combiner->mapper->slot_ = combiner->slots;
    begin_batch(combiner, count);
    if (type_is_fixed(job->key))
        encode_number_keys(combiner->slots, count, job->key);

    uint64_t hashes[SLOTS];
    uint16_t others[SLOTS];
    size_t key_bytes = hash_slots(&combiner->table, combiner->slots, count, hashes);
    add_others(combiner, hashes, others,
               count_repeats(&combiner->table, combiner->slots, hashes, count, others));

    int64_t *counters = combiner->context->status->counters;
    counters[MAP_OUTPUT_RECORDS] += (int64_t)count;
    counters[MAP_OUTPUT_BYTES] += (int64_t)(key_bytes + count * fixed_size(job->value));
}

static void flush_queue(struct combiner *combiner)
{
    const struct queued *end = combiner->queue + combiner->queue_length;
    mr_type value_type = combiner->context->job.value;
    begin_batch(combiner, combiner->queue_length);
    for (const struct queued *record = combiner->queue; record < end; record++) {
        const struct key_entry *guess = key_table_guess(&combiner->table, record->hash);
        __builtin_prefetch(guess, 1);
        __builtin_prefetch(guess->key + record->key_size);
    }
    const char *bytes = combiner->queued_bytes.data;
    for (const struct queued *record = combiner->queue; record < end; record++) {
        struct slice key = {bytes, record->key_size};
        struct slice value = {bytes + key.size, record->value_size};
        struct key_entry *entry = key_table_enter(&combiner->table, key, record->hash);
        if (type_is_fixed(value_type))
            fold_add_number(combiner->fold, entry, decode(value_type, value, NULL, NULL).integer_);
        else
            fold_add_string(combiner->fold, entry, value);
        bytes = value.data + value.size;
    }
    combiner->queue_length = combiner->queued_bytes.size = 0;
}

void combiner_add(struct combiner *combiner, struct slice key, struct slice value)
{
    uint64_t hash = key_table_hash(&combiner->table, key);
    __builtin_prefetch(key_table_cell(&combiner->table, hash));
    combiner->queue[combiner->queue_length++] =
        (struct queued){hash, (uint32_t)key.size, (uint32_t)value.size};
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
