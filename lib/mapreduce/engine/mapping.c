#include "mapreduce/engine/mapping.h"

#include <stdio.h>

#include "mapreduce/api/escape.h"
#include "mapreduce/api/library.h"

enum {
    BATCH_RECORDS = 128
};

_Static_assert((int)INPUT_PADDING >= (int)PADDING, "input records are passed on as padded");

void feeder_close(struct feeder *feeder)
{
    if (feeder->reader)
        input_reader_free(feeder->reader);
}

void emit_encoder_close(struct emit_encoder *encoder)
{
    buffer_clear(&encoder->key_scratch);
    buffer_clear(&encoder->value_scratch);
}

static void map_batch(struct job_task *task, mr_map_fn *map, enum input_format format,
                      const struct input_record *records, size_t count)
{
    struct task_status *status = task->context->status;
    uint16_t type = format == INPUT_FIXED_LENGTH ? MR_BYTES : MR_TEXT;
    status->place = PLACE_INPUT;
    for (const struct input_record *record = records; record < records + count; record++) {
        status->offset = record->offset;
        map(&task->api,
            format == INPUT_KEY_VALUE
                ? padded_string(MR_TEXT, (struct slice){record->key, record->key_size})
                : mr_long(record->offset),
            padded_string(type, (struct slice){record->value, record->value_size}));
    }
    status->place = PLACE_NONE;
    status->counters[MAP_INPUT_RECORDS] += (int64_t)count;
}

void feeder_map_range(struct feeder *feeder, struct job_task *task, int mapper,
                      const struct file_range *range, int64_t max_records)
{
    struct context *context = task->context;
    struct task_status *status = context->status;
    mr_map_fn *map = job_mapper(&context->job, mapper);
    if (!map)
        escape_misuse("the job has no mapper number %d", mapper);
    if (!feeder->reader)
        feeder->reader = input_reader_new(context->conf, context->budget.max_record);
    if (input_reader_open(feeder->reader, range, escape_error()) < 0)
        escape();
    if (context->attempt->builtin)
        context->attempt->builtin->begin_range(&task->api, range);
    context->input_name = range->path;
    snprintf(status->path, sizeof status->path, "%s", range->path);

    int64_t read_before = status->counters[BYTES_READ];
    struct input_record records[BATCH_RECORDS];
    for (ssize_t count = 1; count > 0 && max_records > 0; max_records -= count) {
        count = input_reader_next(feeder->reader, records, (size_t)MIN(BATCH_RECORDS, max_records),
                                  escape_error());
        if (count < 0)
            escape();
        map_batch(task, map, range->format, records, (size_t)count);
        status->counters[BYTES_READ] = read_before + input_reader_consumed(feeder->reader);
        /* The rest is for the last spill. */
        status->progress =
            0.9 * (double)status->counters[BYTES_READ] / (double)MAX(feeder->total_bytes, 1);
    }
}
