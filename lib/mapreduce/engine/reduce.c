/* A reducer gathers its runs, merges them, and gives each group to the job. */
#include "base/clock.h"
#include "mapreduce/api/escape.h"
#include "mapreduce/engine/groups.h"
#include "mapreduce/engine/shuffle.h"

struct reduce {
    struct context context;
    const struct map_outputs *maps;
    struct merge *merge;
    struct shuffle *shuffle;
    struct groups *groups;
};

static void pass_through(mr_task *task, mr_value key, mr_values *values)
{
    for (mr_value value; mr_next(values, &value);)
        task->emit_(task, mr_current_key(values), value);
}

static void reduce_groups(struct reduce *reduce)
{
    const struct mr_job *job = &reduce->context.job;
    struct part_task part = context_part_task(&reduce->context, REDUCE_OUTPUT_RECORDS);
    reduce->groups = groups_new(&reduce->context, reduce->merge);
    run_hook(job->reduce_setup, &part.task);
    groups_reduce(reduce->groups, job->reduce ? job->reduce : pass_through, &part.task.api);
    run_hook(job->reduce_cleanup, &part.task);
}

/* The maps' containers may be larger than this one. */
static int check_record_size(const struct reduce *reduce, struct error *err)
{
    size_t largest = merge_largest_block(reduce->merge);
    if (largest <= reduce->context.budget.max_record + 2 * RUN_BLOCK_BYTES)
        return 0;
    return error_set(err, ERR_INVALID,
                     "a record of about %zu bytes is over the limit of %zu, which is a sixteenth "
                     "of %s",
                     largest, reduce->context.budget.max_record, conf_name(CONF_REDUCE_MEMORY_MB));
}

static int run(void *arg, struct error *err)
{
    struct reduce *reduce = arg;
    struct context *context = &reduce->context;
    struct merge_options options = context_merge_options(context);
    reduce->merge = merge_new(&options);
    reduce->shuffle = shuffle_new(context, reduce->maps, reduce->merge);
    if (shuffle_run(reduce->shuffle, err) < 0 || check_record_size(reduce, err) < 0 ||
        merge_start(reduce->merge, err) < 0)
        return -1;
    context->status->counters[SPILLED_RECORDS] = merge_spilled_records(reduce->merge);
    int64_t started_ms = clock_steady_ms();
    reduce_groups(reduce);
    context->status->reducing_ms = clock_steady_ms() - started_ms;
    outputs_finish(context->outputs);
    context->status->progress = 1;
    return 0;
}

static void blame_map(const struct reduce *reduce, struct error *err)
{
    struct task_status *status = reduce->context.status;
    if (reduce->merge && status->lost_map == NO_MAP)
        status->lost_map = merge_culprit(reduce->merge);
    if (status->lost_map == NO_MAP)
        return;
    status->place = PLACE_NONE;
    error_prefix(err, "the output of map %d is lost", status->lost_map);
    err->kind = ERR_FAILED;
}

int task_run_reduce(const struct task_attempt *attempt, const struct map_outputs *maps,
                    struct error *err)
{
    struct reduce reduce = {.maps = maps};
    int result = context_open(&reduce.context, attempt, ROLE_REDUCE, err);
    if (result == 0)
        result = escape_guard(run, &reduce, err);
    if (result < 0)
        blame_map(&reduce, err);

    if (reduce.groups)
        groups_free(reduce.groups);
    if (reduce.merge) {
        merge_free(reduce.merge);
        shuffle_free(reduce.shuffle);
    }
    context_close(&reduce.context);
    status_count_usage(attempt->status, REDUCE_PHYSICAL_MEMORY_BYTES_MAX);
    return result;
}
