#include "mapreduce/engine/mapping.h"

#include "mapreduce/api/escape.h"
#include "mapreduce/api/library.h"
#include "mapreduce/sequence/reader.h"

enum {
    BATCH_RECORDS = 128
};

_Static_assert((int)INPUT_PADDING >= (int)PADDING, "input records are passed on as padded");

void feeder_close(struct feeder *feeder)
{
    if (feeder->reader)
        input_reader_free(feeder->reader);
    if (feeder->sequence)
        sequence_reader_free(feeder->sequence);
    buffer_clear(&feeder->key_text);
    buffer_clear(&feeder->value_text);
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

bool feeder_map_batch(struct feeder *feeder, struct job_task *task, enum input_format format)
{
    struct input_record records[BATCH_RECORDS];
    size_t max = (size_t)MIN(BATCH_RECORDS, feeder->records_left);
    ssize_t count = max > 0 ? input_reader_next(feeder->reader, records, max, escape_error()) : 0;
    if (count < 0)
        escape();
    map_batch(task, feeder->map, format, records, (size_t)count);
    feeder->records_left -= count;
    return count > 0;
}

void feeder_note_read(const struct feeder *feeder, struct job_task *task, int64_t bytes)
{
    struct task_status *status = task->context->status;
    status->counters[BYTES_READ] = feeder->bytes_before + bytes;
    /* The rest is for the last spill. */
    status->progress =
        0.9 * (double)status->counters[BYTES_READ] / (double)MAX(feeder->total_bytes, 1);
}

void feeder_map_range(struct feeder *feeder, struct job_task *task, int mapper,
                      const struct file_range *range, int64_t max_records)
{
    struct context *context = task->context;
    if (!(feeder->map = job_mapper(&context->job, mapper)))
        escape_misuse("the job has no mapper number %d", mapper);
    if (!feeder->reader)
        feeder->reader = input_reader_new(context->conf, context->budget.max_record);
    int opened = input_reader_open(feeder->reader, range, escape_error());
    if (opened < 0)
        escape();
    struct file_range taken = *range;
    if (context->attempt->builtin) {
        /* Its commands read lines, with the keys in them. */
        taken.format = opened == INPUT_IS_SEQUENCE ? INPUT_SEQUENCE_AS_TEXT : range->format;
        context->attempt->builtin->begin_range(&task->api, &taken);
    }
    context_name_input(context, range->path, true);
    feeder->records_left = max_records;
    feeder->bytes_before = context->status->counters[BYTES_READ];
    if (opened == INPUT_IS_SEQUENCE) {
        feeder_map_sequence(feeder, task, &taken);
        return;
    }
    for (bool has_more = true; has_more;) {
        has_more = feeder_map_batch(feeder, task, range->format);
        feeder_note_read(feeder, task, input_reader_consumed(feeder->reader));
    }
}
