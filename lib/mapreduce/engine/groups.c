#include "mapreduce/engine/groups.h"

#include "mapreduce/api/escape.h"
#include "mapreduce/engine/partition.h"

enum {
    BATCH_RECORDS = 128
};

enum grouping {
    BY_WHOLE_KEY,
    BY_LEADING_FIELDS,
    BY_JOB, /* its same_group, or its compare */
};

struct groups {
    mr_values api;
    struct context *context;
    struct merge *merge;
    enum grouping grouping;

    struct buffer encoded_key; /* the group's first, copied because its block may go */
    size_t prefix_size;        /* of its leading fields */
    mr_value key;
    struct decoder key_decoder, other_decoder;

    size_t first, next, count; /* of `records`: `values` are those from first to next */
    struct record records[BATCH_RECORDS];
    mr_value values[BATCH_RECORDS];
    mr_value fields[BATCH_RECORDS][MR_MAX_FIELDS];
};

static mr_value current_key(mr_values *values)
{
    struct groups *groups = CONTAINER_OF(values, struct groups, api);
    size_t given = groups->next - groups->first - values->left_;
    if (given == 0 || groups->grouping == BY_WHOLE_KEY)
        return groups->key;
    return decoder_read(&groups->other_decoder, groups->context->job.key,
                        record_key(groups->records[groups->first + given - 1]));
}

static enum grouping grouping_of(const struct mr_job *job)
{
    if (job->group_fields)
        return job->group_fields < type_field_count(job->key) ? BY_LEADING_FIELDS : BY_WHOLE_KEY;
    return job->same_group || job->compare ? BY_JOB : BY_WHOLE_KEY;
}

struct groups *groups_new(struct context *context, struct merge *merge)
{
    struct groups *groups = xmalloc(sizeof *groups);
    memset(groups, 0, offsetof(struct groups, records));
    groups->api = (mr_values){.spread_ = SIZE_MAX, .key_ = current_key};
    groups->context = context;
    groups->merge = merge;
    groups->grouping = grouping_of(&context->job);
    return groups;
}

void groups_free(struct groups *groups)
{
    buffer_clear(&groups->encoded_key);
    buffer_clear(&groups->key_decoder.scratch);
    buffer_clear(&groups->other_decoder.scratch);
    free(groups);
}

static bool read_batch(struct groups *groups)
{
    struct task_status *status = groups->context->status;
    ssize_t count = merge_next(groups->merge, groups->records, BATCH_RECORDS, escape_error());
    if (count < 0)
        escape();
    groups->next = 0;
    groups->count = (size_t)count;
    status->counters[REDUCE_INPUT_RECORDS] += count;
    status->progress = (2 + merge_progress(groups->merge)) / 3;
    return count > 0;
}

static bool has_record(struct groups *groups)
{
    return groups->next < groups->count || read_batch(groups);
}

static bool job_groups(struct groups *groups, struct slice encoded)
{
    const struct mr_job *job = &groups->context->job;
    mr_value key = decoder_read(&groups->other_decoder, job->key, encoded);
    return job->same_group ? job->same_group(groups->key, key)
                           : job->compare(groups->key, key) == 0;
}

static bool belongs(struct groups *groups, struct slice key)
{
    if (groups->grouping == BY_JOB)
        return job_groups(groups, key);
    size_t size = groups->prefix_size;
    return (groups->grouping == BY_WHOLE_KEY ? key.size == size : key.size >= size) &&
           padded_common_prefix(key.data, groups->encoded_key.data, size) == size;
}

/* Offers the batch's records that belong to the group, of which `known` are known to. */
static void offer_values(struct groups *groups, size_t known)
{
    mr_type type = groups->context->job.value;
    const struct record *records = groups->records + groups->next;
    size_t available = groups->count - groups->next, count = 0;
    for (; count < available && (count < known || belongs(groups, record_key(records[count])));
         count++) {
        struct slice value = record_value(records[count]);
        groups->values[count] = decode(type, value, groups->fields[count], (char *)value.data);
    }
    groups->first = groups->next;
    groups->next += count;
    groups->api.last_ = groups->values + MAX(count, 1) - 1;
    groups->api.left_ = count;
    if (count < available || count == 0)
        groups->api.refill_ = NULL;
}

static bool refill(mr_values *values)
{
    struct groups *groups = CONTAINER_OF(values, struct groups, api);
    read_batch(groups);
    offer_values(groups, 0);
    return values->left_ > 0;
}

mr_values *groups_next(struct groups *groups, mr_value *key)
{
    struct context *context = groups->context;
    while (groups->api.refill_)
        refill(&groups->api);
    if (!has_record(groups))
        return NULL;

    struct slice first = record_key(groups->records[groups->next]);
    status_at_key(context->status, first);
    context->status->counters[REDUCE_INPUT_GROUPS]++;
    char *copy = buffer_reserve(&groups->encoded_key, first.size);
    padded_copy(copy, first.data, first.size);
    first.data = copy;
    groups->prefix_size = group_prefix(&context->job, first).size;
    *key = groups->key = decoder_read(&groups->key_decoder, context->job.key, first);

    groups->api.refill_ = refill;
    offer_values(groups, 1);
    return &groups->api;
}
