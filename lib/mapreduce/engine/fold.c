#include "mapreduce/engine/fold.h"

#include "mapreduce/api/escape.h"
#include "mapreduce/api/values.h"

enum {
    MIN_BATCH = 4, /* fewer values are not worth a call, unless they are large */
    FIRST_LIST_BYTES = 64,
    FEW_NUMBERS = 32,
    COPIES = 128,
};

/* An item is a number's rank, or a size and then an encoding. */
struct value_list {
    uint32_t size, capacity;
    uint64_t count;
    char items[];
};

struct fold {
    struct job_task task;
    struct key_table *table;
    struct record_sink sink;
    mr_type key_type, value_type;

    /* The call in hand. */
    struct slice encoded_key;
    char number_key[2 * PADDING], number[2 * PADDING];
    mr_value key;
    struct decoder key_decoder;
    mr_values given;
    mr_value copies[COPIES]; /* of a number that repeats */
    size_t copy_count, repeats_left;
    struct buffer sorted, values, fields;
    struct buffer results; /* items */
    size_t result_count;
    struct buffer scratch;
};

static void emit_result(mr_task *task, mr_value key, mr_value value);

struct fold *fold_new(struct context *context, struct key_table *table, struct record_sink sink)
{
    struct fold *fold = xmalloc(sizeof *fold);
    *fold = (struct fold){
        .task = context_task(context, emit_result),
        .table = table,
        .sink = sink,
        .key_type = context->job.key,
        .value_type = context->job.value,
    };
    buffer_reserve(&fold->results, 0);
    return fold;
}

void fold_free(struct fold *fold)
{
    struct buffer *buffers[] = {&fold->key_decoder.scratch,
                                &fold->sorted,
                                &fold->values,
                                &fold->fields,
                                &fold->results,
                                &fold->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_clear(buffers[i]);
    free(fold);
}

static size_t string_item_size(struct slice value)
{
    return sizeof(uint32_t) + value.size;
}

static void put_string_item(char *to, struct slice value)
{
    memcpy(mempcpy(to, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t)), value.data,
           value.size);
}

static struct slice take_string_item(const char **items)
{
    uint32_t size;
    memcpy(&size, *items, sizeof size);
    struct slice value = {*items + sizeof size, size};
    *items = value.data + size;
    return value;
}

static inline bool is_given_key(const struct fold *fold, mr_value key)
{
    return key.integer_ == fold->key.integer_ && key.size == fold->key.size &&
           key.type == fold->key.type;
}

static ALWAYS_INLINE void check_emit(struct fold *fold, mr_value key, mr_value value)
{
    if (!type_accepts(fold->key_type, key))
        escape_wrong_emit("combiner", "key", fold->key_type, key);
    if (!type_accepts(fold->value_type, value))
        escape_wrong_emit("combiner", "value", fold->value_type, value);
    if (!is_given_key(fold, key) &&
        !slice_equal(encode(fold->key_type, key, &fold->scratch), fold->encoded_key))
        escape_misuse("the combiner emitted another key than the one it was given");
}

static ALWAYS_INLINE struct slice encode_value(struct fold *fold, mr_value value)
{
    struct slice encoded = encode(fold->value_type, value, &fold->scratch);
    context_check_record(fold->task.context, fold->encoded_key.size + encoded.size);
    return encoded;
}

static void pass_on(struct fold *fold, struct slice value)
{
    fold->task.context->status->counters[COMBINE_OUTPUT_RECORDS]++;
    fold->sink.add(fold->sink.arg, fold->encoded_key, value);
}

__attribute__((noinline)) static void emit_final(mr_task *task, mr_value key, mr_value value)
{
    struct fold *fold = CONTAINER_OF(task, struct fold, task.api);
    check_emit(fold, key, value);
    pass_on(fold, encode_value(fold, value));
}

/* The same, with little to check if the value is a number and the key is the very one given. */
static void emit_final_number(mr_task *task, mr_value key, mr_value value)
{
    struct fold *fold = CONTAINER_OF(task, struct fold, task.api);
    if (UNLIKELY(!is_given_key(fold, key) || value.type != (fold->value_type & FIELD_KIND)))
        emit_final(task, key, value);
    else
        pass_on(fold, (struct slice){fold->number,
                                     fixed_encode(fold->value_type, value.integer_, fold->number)});
}

static void add_number_result(struct fold *fold, int64_t value)
{
    buffer_append(&fold->results, &(uint64_t){fixed_rank(fold->value_type, value)}, sizeof value);
    fold->result_count++;
}

static void emit_result(mr_task *task, mr_value key, mr_value value)
{
    struct fold *fold = CONTAINER_OF(task, struct fold, task.api);
    check_emit(fold, key, value);
    if (type_is_fixed(fold->value_type)) {
        add_number_result(fold, value.integer_);
        return;
    }
    struct slice encoded = encode_value(fold, value);
    put_string_item(buffer_reserve(&fold->results, string_item_size(encoded)), encoded);
    fold->results.size += string_item_size(encoded);
    fold->result_count++;
}

static int compare_ranks(const void *a, const void *b)
{
    return (load_word(a) > load_word(b)) - (load_word(a) < load_word(b));
}

static void read_numbers(const struct fold *fold, struct value_list *list, mr_value *values)
{
    uint64_t *ranks = (uint64_t *)list->items;
    if (list->count > FEW_NUMBERS) {
        qsort(ranks, list->count, sizeof *ranks, compare_ranks);
    } else {
        for (size_t i = 1; i < list->count; i++) {
            for (size_t j = i; j > 0; j--) { /* without branches that the data decides */
                uint64_t a = ranks[j - 1], b = ranks[j];
                ranks[j - 1] = MIN(a, b);
                ranks[j] = MAX(a, b);
            }
        }
    }
    for (size_t i = 0; i < list->count; i++)
        values[i] = fixed_from_rank(fold->value_type, ranks[i]);
}

static int compare_slices(const void *a, const void *b)
{
    return padded_compare(*(const struct slice *)a, *(const struct slice *)b, 0);
}

static void read_strings(struct fold *fold, const struct value_list *list, mr_value *values)
{
    size_t width = type_field_count(fold->value_type);
    struct slice *sorted = (void *)buffer_reserve(&fold->sorted, list->count * sizeof *sorted);
    mr_value *fields = (void *)buffer_reserve(&fold->fields, list->count * width * sizeof *fields);
    const char *items = list->items;
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = take_string_item(&items);
    qsort(sorted, list->count, sizeof *sorted, compare_slices);
    for (size_t i = 0; i < list->count; i++)
        values[i] = decode(fold->value_type, sorted[i], fields + i * width, (char *)sorted[i].data);
}

static mr_value current_key(mr_values *values)
{
    return CONTAINER_OF(values, struct fold, given)->key;
}

static bool offer_repeats(mr_values *values)
{
    struct fold *fold = CONTAINER_OF(values, struct fold, given);
    size_t count = MIN(fold->repeats_left, COPIES);
    fold->repeats_left -= count;
    *values = (mr_values){fold->copies, fold->copies + count,
                          fold->repeats_left ? offer_repeats : NULL, current_key};
    return true;
}

static inline void offer_number(struct fold *fold, int64_t number, size_t repeats)
{
    size_t needed = MIN(repeats, COPIES);
    if (fold->copies->integer_ != number || fold->copy_count < needed) {
        for (fold->copy_count = 0; fold->copy_count < needed; fold->copy_count++)
            fold->copies[fold->copy_count] =
                (mr_value){.integer_ = number, .type = fold->value_type & FIELD_KIND};
    }
    fold->repeats_left = repeats;
    offer_repeats(&fold->given);
}

__attribute__((noinline)) static void offer_list(struct fold *fold, struct value_list *list)
{
    mr_value *values = (void *)buffer_reserve(&fold->values, list->count * sizeof *values);
    if (type_is_fixed(fold->value_type))
        read_numbers(fold, list, values);
    else
        read_strings(fold, list, values);
    fold->given = (mr_values){values, values + list->count, NULL, current_key};
}

static ALWAYS_INLINE void read_key(struct fold *fold, const struct key_entry *entry)
{
    struct slice key = {entry->key, entry->key_size};
    if (type_is_fixed(fold->key_type)) {
        key.size = fixed_encode(fold->key_type, (int64_t)load_word(entry->key), fold->number_key);
        key.data = fold->number_key;
    }
    fold->encoded_key = key;
    status_at_key(fold->task.context->status, key);
    fold->key = decoder_read(&fold->key_decoder, fold->key_type, key);
}

/* Uses the entry's values up. */
static ALWAYS_INLINE void call_combiner(struct fold *fold, struct key_entry *entry)
{
    read_key(fold, entry);
    if (entry->repeats)
        offer_number(fold, entry->value, entry->repeats);
    else
        offer_list(fold, entry->list);
    fold->task.context->job.combine(&fold->task.api, fold->key, &fold->given);
}

static void pass_on_results(struct fold *fold)
{
    const char *items = fold->results.data;
    for (; fold->result_count > 0; fold->result_count--) {
        if (type_is_fixed(fold->value_type)) {
            pass_on(fold, encode_value(fold, fixed_from_rank(fold->value_type, load_word(items))));
            items += sizeof(uint64_t);
        } else {
            pass_on(fold, take_string_item(&items));
        }
    }
    fold->results.size = 0;
}

/* Leaves what the entry's values come to in `results`. */
static void shrink(struct fold *fold, struct key_entry *entry)
{
    struct value_list *list = entry->repeats ? NULL : entry->list;
    fold->results.size = fold->result_count = 0;
    if (entry->repeats > 1 ||
        (list && (list->count >= MIN_BATCH || list->size > MAX_LIST_BYTES / 2))) {
        struct task_status *status = fold->task.context->status;
        enum place interrupted = status->place;
        call_combiner(fold, entry);
        if (fold->results.size > MAX_LIST_BYTES / 2)
            pass_on_results(fold);
        status->place = interrupted;
    } else if (entry->repeats == 1) {
        add_number_result(fold, entry->value);
    } else if (list) {
        buffer_append(&fold->results, list->items, list->size);
        fold->result_count = list->count;
    }
}

/* Leaves as much room as is used, so that no value is combined more than a few times over. */
static void remake_list(struct fold *fold, struct key_entry *entry, size_t room)
{
    struct value_list *list = entry->repeats ? NULL : entry->list;
    shrink(fold, entry);
    size_t wanted = 2 * fold->results.size + room;
    if (!list || wanted > list->capacity) {
        size_t doubled = list ? MIN(2 * (size_t)list->capacity, MAX_LIST_BYTES) : FIRST_LIST_BYTES;
        size_t capacity = MAX(wanted, doubled);
        list = key_table_allocate(fold->table, sizeof *list + capacity);
        list->capacity = (uint32_t)capacity;
    }
    memcpy(list->items, fold->results.data, fold->results.size);
    list->size = (uint32_t)fold->results.size;
    list->count = fold->result_count;
    entry->repeats = 0;
    entry->list = list;
}

static char *new_item(struct fold *fold, struct key_entry *entry, size_t size)
{
    if (entry->repeats || !entry->list || entry->list->size + size > entry->list->capacity)
        remake_list(fold, entry, size);
    struct value_list *list = entry->list;
    list->count++;
    list->size += (uint32_t)size;
    return list->items + list->size - size;
}

void fold_add_number(struct fold *fold, struct key_entry *entry, int64_t value)
{
    if (!key_entry_repeat(entry, value))
        store_word(new_item(fold, entry, sizeof value), fixed_rank(fold->value_type, value));
}

void fold_add_string(struct fold *fold, struct key_entry *entry, struct slice value)
{
    put_string_item(new_item(fold, entry, string_item_size(value)), value);
}

void fold_drain(struct fold *fold)
{
    struct task_status *status = fold->task.context->status;
    enum place interrupted = status->place;
    fold->task.api.emit_ = type_is_fixed(fold->value_type) ? emit_final_number : emit_final;
    for (struct key_entry *entry = NULL; (entry = key_table_next(fold->table, entry));) {
        __builtin_prefetch((char *)entry + KIB);
        call_combiner(fold, entry);
    }
    fold->task.api.emit_ = emit_result;
    status->place = interrupted;
}
