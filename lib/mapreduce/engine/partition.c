#include "mapreduce/engine/partition.h"

#include <stdio.h>

#include "mapreduce/api/escape.h"

struct cut {
    uint64_t prefix;
    struct slice key;
};

struct partitioner {
    const struct context *context;
    struct decoder decoder;
    struct cut *cuts;
    size_t cut_count;
};

json_t *cut_point_json(struct slice cut)
{
    AUTO_FREE char *hex = xcalloc(2 * cut.size + 1, 1);
    for (size_t i = 0; i < cut.size; i++)
        sprintf(hex + 2 * i, "%02x", (unsigned char)cut.data[i]);
    return json_string(hex);
}

static struct cut read_cut(const json_t *json)
{
    const char *hex = json_string_value(json);
    size_t size = json_string_length(json) / 2;
    char *bytes = xcalloc(size + PADDING, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    struct slice key = {bytes, size};
    return (struct cut){prefix_at(key, 0), key};
}

struct partitioner *partitioner_new(const struct context *context, struct error *err)
{
    const json_t *cuts = json_object_get(context->attempt->spec->engine, CUT_POINTS);
    size_t count = json_array_size(cuts);
    if (context->job.total_order && context->reducers > 1 &&
        (!cuts || count >= (size_t)context->reducers)) {
        error_format(err, ERR_INVALID, "the job's total order lacks cut points for %d reducers",
                     context->reducers);
        return NULL;
    }
    struct partitioner *partitioner = xmalloc(sizeof *partitioner);
    *partitioner = (struct partitioner){
        .context = context, .cuts = xcalloc(count, sizeof(struct cut)), .cut_count = count};
    for (size_t i = 0; i < count; i++)
        partitioner->cuts[i] = read_cut(json_array_get(cuts, i));
    return partitioner;
}

void partitioner_free(struct partitioner *partitioner)
{
    for (size_t i = 0; i < partitioner->cut_count; i++)
        free((char *)partitioner->cuts[i].key.data);
    free(partitioner->cuts);
    buffer_clear(&partitioner->decoder.scratch);
    free(partitioner);
}

#define POWER_4 (31u * 31 * 31 * 31)
#define POWER_8 (POWER_4 * POWER_4)

/* What eight signed bytes, the first lowest, add to a hash: b0 * 31^7 + b1 * 31^6 + ... + b7. */
static inline uint32_t hash_word(uint64_t bytes)
{
    const uint64_t low_bytes = 0x00ff00ff00ff00ff, low_pairs = 0x0000ffff0000ffff;
    const uint32_t bias = 128 * (1 + 31) * (1 + 31 * 31) * (1 + POWER_4);
    bytes ^= 0x8080808080808080; /* which adds 128 to each, and makes it unsigned */
    uint64_t pairs = (bytes & low_bytes) * 31 + (bytes >> 8 & low_bytes);
    uint64_t fours = (pairs & low_pairs) * (31 * 31) + (pairs >> 16 & low_pairs);
    return (uint32_t)fours * POWER_4 + (uint32_t)(fours >> 32) - bias;
}

static inline uint32_t hash_block(uint32_t hash, struct mr_short_key_ block)
{
    hash = hash * POWER_8 + hash_word(le64toh(block.words[0]));
    return hash * POWER_8 + hash_word(le64toh(block.words[1]));
}

/* Hadoop's hash = 31 * hash + byte, from 1, taken 16 bytes at a time. Each zero that fills the
 * last block multiplies the hash by 31, which a power of its inverse modulo 2^32 undoes. */
static ALWAYS_INLINE uint32_t hash_padded_string(const char *data, size_t size)
{
    static const uint32_t undo_zeros[] = {
        0x1,        0xbdef7bdf, 0xcc520c41, 0xd50ae79f, 0x723a2881, 0x7f8e435f,
        0x7ffc54c1, 0x56b58f1f, 0x44dc9101, 0x12bccadf, 0x111edd41, 0x4adff69f,
        0x76073981, 0x355b125f, 0x85d9a5c1, 0x676a1e1f, 0x13da2201};
    uint32_t hash = 1;
    for (; size > 16; data += 16, size -= 16)
        hash = hash_block(hash, mr_short_key_(data, 16));
    return hash_block(hash, mr_short_key_(data, size)) * undo_zeros[16 - size];
}

/* Hadoop takes only the low half of a long or a double. */
static inline uint32_t hash_field(mr_value field)
{
    return mr_is_string_(field) ? hash_padded_string(field.data, field.size)
                                : (uint32_t)field.integer_;
}

/* Hadoop's hashCode for the type. A tuple's is of its first `fields` fields, or of all if 0. */
static inline uint32_t hadoop_hash(mr_value key, unsigned fields)
{
    if (key.type != MR_FIELDS)
        return hash_field(key);
    uint32_t hash = 0;
    for (unsigned i = 0; i < (fields ? fields : key.size); i++)
        hash = 31 * hash + hash_field(key.fields_[i]);
    return hash;
}

static inline bool is_past(const struct key_order *order, struct cut key, const struct cut *cut)
{
    if (order->compare)
        return order->compare(order->arg, key.key, cut->key) >= 0;
    if (UNLIKELY(key.prefix == cut->prefix))
        return padded_compare(key.key, cut->key, 0) >= 0;
    return key.prefix > cut->prefix;
}

static inline uint32_t search_cuts(const struct partitioner *partitioner, struct slice encoded)
{
    const struct key_order *order = &partitioner->context->order;
    struct cut key = {prefix_at(encoded, 0), encoded};
    size_t first = 0; /* the answer is one of `choices` from here */
    for (size_t choices = partitioner->cut_count + 1; choices > 1; choices -= choices / 2)
        first += choices / 2 * is_past(order, key, &partitioner->cuts[first + choices / 2 - 1]);
    return (uint32_t)first;
}

static uint32_t ask_job(const struct mr_job *job, mr_value key, int parts)
{
    int part = job->partition(key, parts);
    if (part < 0 || part >= parts)
        escape_misuse("the partitioner returned %d, but with %d reducers it must return 0 to %d",
                      part, parts, parts - 1);
    return (uint32_t)part;
}

static inline uint32_t part_of_hash(uint32_t hash, int parts)
{
    return (hash & INT32_MAX) % (uint32_t)parts;
}

static inline uint32_t partition_of(struct partitioner *partitioner, struct slice key)
{
    const struct mr_job *job = &partitioner->context->job;
    int parts = partitioner->context->reducers;
    if (parts == 1)
        return 0;
    if (job->total_order)
        return search_cuts(partitioner, key);
    mr_value decoded = decoder_read(&partitioner->decoder, job->key, key);
    return job->partition ? ask_job(job, decoded, parts)
                          : part_of_hash(hadoop_hash(decoded, job->group_fields), parts);
}

void partition_records(void *arg, struct stored_record *const *records, size_t count)
{
    struct partitioner *partitioner = arg;
    const struct mr_job *job = &partitioner->context->job;
    int parts = partitioner->context->reducers;
    if (parts > 1 && type_is_plain(job->key) && !job->partition && !job->total_order) {
        /* The commonest case, in a loop so short that several hashes are in flight. */
        for (size_t i = 0; i < count; i++)
            records[i]->partition =
                part_of_hash(hash_padded_string(records[i]->bytes, records[i]->key_size), parts);
        return;
    }
    for (size_t i = 0; i < count; i++)
        records[i]->partition =
            partition_of(partitioner, record_key(stored_record_view(records[i])));
}
