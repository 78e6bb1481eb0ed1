/* mapping.h: feeding input to a job's map function, and checking what comes out.
 * Failures escape. */
#pragma once

#include "mapreduce/api/values.h"
#include "mapreduce/engine/context.h"

/* Zeroed is ready. */
struct feeder {
    struct input_reader *reader;
    int64_t total_bytes; /* of all the ranges, for progress */

    /* For the range in hand. */
    mr_map_fn *map;
    int64_t records_left, bytes_before;
    struct sequence_reader *sequence;
    struct buffer key_text, value_text;
};

void feeder_close(struct feeder *feeder);

/* Gives up to `max_records` of the range to the job's mapper of that number. */
void feeder_map_range(struct feeder *feeder, struct job_task *task, int mapper,
                      const struct file_range *range, int64_t max_records);

/* What that shares with sequence_feed.c. */

/* Maps the reader's next few records. False if there were none. */
bool feeder_map_batch(struct feeder *feeder, struct job_task *task, enum input_format format);
/* Counts `bytes` of the range as read. */
void feeder_note_read(const struct feeder *feeder, struct job_task *task, int64_t bytes);
void feeder_map_sequence(struct feeder *feeder, struct job_task *task,
                         const struct file_range *range);

/* Holds the encodings of the latest record. Zeroed is ready. */
struct emit_encoder {
    struct slice key, value;
    struct buffer key_scratch, value_scratch;
};

void emit_encoder_close(struct emit_encoder *encoder);

static ALWAYS_INLINE void emit_encoder_take(struct emit_encoder *encoder,
                                            const struct context *context, mr_value key,
                                            mr_value value)
{
    const struct mr_job *job = &context->job;
    if (UNLIKELY(!type_accepts(job->key, key)))
        escape_wrong_emit("map", "key", job->key, key);
    if (UNLIKELY(!type_accepts(job->value, value)))
        escape_wrong_emit("map", "value", job->value, value);
    encoder->key = encode(job->key, key, &encoder->key_scratch);
    encoder->value = encode(job->value, value, &encoder->value_scratch);
    context_check_record(context, encoder->key.size + encoder->value.size);
}
