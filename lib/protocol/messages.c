#include "protocol/messages.h"

#include <string.h>

#include "base/log.h"

enum {
    /* Keeps a batch of the wordiest messages within a request's size limit. */
    MAX_BATCH = 256,
};

void message_stream_init(struct message_stream *stream, const struct message_handlers *handlers)
{
    *stream = (struct message_stream){.handlers = *handlers, .unacknowledged = json_array()};
}

void message_stream_clear(struct message_stream *stream)
{
    json_decref(TAKE(stream->unacknowledged));
}

void message_stream_add(struct message_stream *stream, const char *type, json_t *stolen_fields)
{
    json_object_set_new(stolen_fields, "type", json_string(type));
    json_object_set_new(stolen_fields, "seq", json_integer(++stream->sent));
    json_array_append_new(stream->unacknowledged, stolen_fields);
}

json_t *message_stream_outgoing(const struct message_stream *stream)
{
    json_t *batch = json_array();
    for (size_t i = 0; i < json_array_size(stream->unacknowledged) && i < MAX_BATCH; i++)
        json_array_append(batch, json_array_get(stream->unacknowledged, i));
    return json_pack("{s:I, s:o}", "received", stream->received, "messages", batch);
}

static void acknowledge(struct message_stream *stream, json_int_t received)
{
    json_t *rest = json_array(), *message;
    size_t i;
    json_array_foreach (stream->unacknowledged, i, message) {
        if (stream->sent - (json_int_t)(json_array_size(stream->unacknowledged) - 1 - i) > received)
            json_array_append(rest, message);
    }
    json_decref(stream->unacknowledged);
    stream->unacknowledged = rest;
}

/* Unknown types are passed over, so that a newer peer can add some. */
static void dispatch(const struct message_handlers *handlers, const json_t *message)
{
    const char *type = json_get_string(message, "type");
    struct error err;
    for (size_t i = 0; i < handlers->count; i++) {
        if (strcmp(type, handlers->table[i].type) == 0 &&
            handlers->table[i].handle(handlers->context, message, &err) < 0)
            log_warn("bad \"%s\" message: %s", type, err.text);
    }
}

int message_stream_receive(struct message_stream *stream, const json_t *body, struct error *err)
{
    json_int_t received;
    json_t *messages = NULL, *message;
    if (json_read(body, err, "{s:I, s?o}", "received", &received, "messages", &messages) < 0)
        return -1;
    acknowledge(stream, received);

    size_t i;
    json_array_foreach (messages, i, message) {
        json_int_t seq = json_get_int(message, "seq");
        if (seq < 1 || seq > stream->received + 1)
            return error_set(err, ERR_INVALID, "got \"seq\": %lld where %lld was due", seq,
                             stream->received + 1);
        if (seq > stream->received) {
            stream->received = seq;
            dispatch(&stream->handlers, message);
        }
    }
    return 0;
}

json_t *resources_json(struct resources resources)
{
    return json_pack("{s:I, s:I}", "memory_mb", (json_int_t)resources.memory_mb, "vcores",
                     (json_int_t)resources.vcores);
}

int resources_read(const json_t *object, struct resources *resources, struct error *err)
{
    json_int_t memory_mb, vcores;
    if (json_read(object, err, "{s:I, s:I}", "memory_mb", &memory_mb, "vcores", &vcores) < 0)
        return -1;
    if (memory_mb < 0 || memory_mb > INT32_MAX || vcores < 0 || vcores > INT32_MAX)
        return error_set(err, ERR_INVALID, "%lld MB and %lld vcores is not a size", memory_mb,
                         vcores);
    *resources = (struct resources){memory_mb, vcores};
    return 0;
}
