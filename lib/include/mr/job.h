/* mr/job.h: all that a MapReduce job needs. docs/jobs.md is the guide, docs/job-api.md the
 * reference.
 *
 * What the engine passes to a function lives until that function returns, and what mr_next gives
 * lives until the next mr_next. What a job passes to the engine is copied at once. The engine calls
 * a job from one thread, and only that thread may call the engine. */
#pragma once

#include "files.h"
#include "plan.h"
#include "text.h"
#include "value.h"

typedef void mr_reduce_fn(mr_task *task, mr_value key, mr_values *values);
typedef void mr_hook_fn(mr_task *task);

enum {
    MR_MAX_OTHER_MAPS = 15
};

/* Every member is optional. */
struct mr_job {
    mr_map_fn *map;        /* unset, records pass through */
    mr_reduce_fn *combine; /* may run on any share of a key's values, and on its own output */
    mr_reduce_fn *reduce;  /* unset, records pass through */
    mr_type key, value;    /* of what the map emits; MR_TEXT if unset */
    bool map_only;

    mr_hook_fn *map_setup, *map_cleanup;
    mr_hook_fn *reduce_setup, *reduce_cleanup;

    /* Which part a key goes to, from 0 to parts - 1. */
    int (*partition)(mr_value key, int parts);
    /* Partitions so that the parts, read one after another, are sorted. */
    bool total_order;
    /* The order of keys. Those that compare equal go to one call of reduce. */
    int (*compare)(mr_value a, mr_value b);
    /* One call of reduce gets all keys that share so many leading fields... */
    unsigned group_fields;
    /* ...or the keys that follow `first` for as long as this holds. */
    bool (*same_group)(mr_value first, mr_value key);

    enum mr_format format;
    enum mr_output_format output_format;
    mr_map_fn *other_maps[MR_MAX_OTHER_MAPS]; /* for mr_input_with */

    /* Reads the arguments in place of "IN... OUT", in the client. */
    void (*configure)(mr_plan *plan, int argc, char **argv);
    /* Set by MR_DRIVER. */
    void (*drive)(mr_driver *driver, int argc, char **argv);
    const char *usage;   /* the arguments, and any options of the job's own */
    const char *summary; /* one line */
    const char *help;    /* further lines, for --help */
};

/* Defines a job: MR_JOB(name, .map = map, ...); */
#define MR_JOB(name, ...) MR_ENTRY_(name, true, __VA_ARGS__)
/* The same for a job that only a driver runs. */
#define MR_STEP(name, ...) MR_ENTRY_(name, false, __VA_ARGS__)
/* Defines a command that runs jobs: MR_DRIVER(name, function, .usage = "IN OUT"); */
#define MR_DRIVER(name, ...) MR_ENTRY_(name, true, .drive = __VA_ARGS__)

/* From a map or a combiner, of the job's types; from a reducer or a map-only job, of any. */
MR_INLINE_ void mr_emit(mr_task *task, mr_value key, mr_value value)
{
    struct mr_slot_ *slot = task->slot_;
    if (MR_RARELY_(slot == task->slots_end_) ||
        MR_RARELY_(((uint32_t)key.type << 16 | value.type) != task->slot_types_) ||
        (mr_is_string_(key) && MR_RARELY_(key.size > sizeof slot->key))) {
        task->emit_(task, key, value);
        return;
    }
    struct mr_short_key_ short_key = {{(uint64_t)key.integer_, 0}};
    if (mr_is_string_(key))
        short_key = MR_RARELY_(!key.padded_) ? mr_unpadded_short_key_(key.data, key.size)
                                             : mr_short_key_(key.data, key.size);
    /* Memory answers while the job goes on to its next record. */
    uint32_t hash = mr_short_hash_(&task->index_, short_key);
    __builtin_prefetch(&task->index_.cells[hash & task->index_.mask]);
    slot->key = short_key;
    slot->value = value.integer_;
    slot->key_size = mr_is_string_(key) ? key.size : sizeof key.integer_;
    slot->hash = hash;
    task->slot_ = slot + 1;
}

/* Writes to NAME-m-00000 or NAME-r-00000, beside the parts. */
MR_INLINE_ void mr_emit_to(mr_task *task, const char *name, mr_value key, mr_value value)
{
    task->calls_->emit_to(task, name, key, value);
}

/* Gives the next of a key's values, in order; false after the last. */
MR_INLINE_ bool mr_next(mr_values *values, mr_value *value)
{
    if (MR_RARELY_(values->next_ == values->end_) && !(values->refill_ && values->refill_(values)))
        return false;
    *value = *values->next_++;
    return true;
}

MR_INLINE_ int64_t mr_total_for_(const char *function, mr_values *values)
{
    int64_t total = 0;
    for (mr_value value; mr_next(values, &value);) {
        mr_require_(value.type == MR_LONG || value.type == MR_INT, function, "longs", value);
        if (__builtin_add_overflow(total, value.integer_, &total))
            mr_misuse_("%s: the sum is too large for a long", function);
    }
    return total;
}

/* The sum of the values that are left, which are longs or ints. */
MR_INLINE_ int64_t mr_total(mr_values *values)
{
    return mr_total_for_("mr_total", values);
}

/* A ready-made combiner and reducer, for values that are longs. */
__attribute__((unused)) static inline void mr_sum(mr_task *task, mr_value key, mr_values *values)
{
    mr_emit(task, key, mr_long(mr_total_for_("mr_sum", values)));
}

/* The whole key of the value that mr_next last gave, and as short-lived. It differs from the
 * reducer's own `key` only where the job groups keys. */
MR_INLINE_ mr_value mr_current_key(mr_values *values)
{
    return values->key_(values);
}

/* A setting's value, or `fallback` if it has none. It lives as long as the task. */
MR_INLINE_ const char *mr_setting(mr_task *task, const char *name, const char *fallback)
{
    const char *value = task->calls_->setting(task, name);
    return value ? value : fallback;
}

MR_INLINE_ int64_t mr_setting_long(mr_task *task, const char *name, int64_t fallback)
{
    const char *value = mr_setting(task, name, NULL);
    int64_t number = fallback;
    if (value && !mr_parse_long(mr_string(value), &number))
        mr_misuse_("%s is \"%s\", which is not a whole number", name, value);
    return number;
}

/* The path of the file that is being mapped. It lives as long as the task. */
MR_INLINE_ const char *mr_input_name(mr_task *task)
{
    return task->calls_->input_name(task);
}

/* The number of this map or reducer, from 0. */
MR_INLINE_ int mr_task_index(mr_task *task)
{
    return task->calls_->index(task);
}

MR_INLINE_ const char *mr_attempt_id(mr_task *task)
{
    return task->calls_->attempt_id(task);
}

MR_INLINE_ void mr_count(mr_task *task, const char *group, const char *name, int64_t amount)
{
    task->calls_->count(task, group, name, amount);
}

/* Says what the task is doing, as printf would format it. */
#define mr_status(task, ...) ((task)->calls_->status(task, __VA_ARGS__))
