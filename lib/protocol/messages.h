/* messages.h: what the two ends of a channel share (docs/protocol.md, "Channels"). Each end
 * numbers what it sends and keeps it until it is acknowledged, so any exchange can be repeated. */
#pragma once

#include "base/json.h"
#include "protocol/resources.h"

struct message_handler {
    const char *type;
    /* A message that fails is logged and passed over. */
    int (*handle)(void *context, const json_t *message, struct error *err);
};

struct message_handlers {
    const struct message_handler *table;
    size_t count;
    void *context;
};

struct message_stream {
    struct message_handlers handlers;
    json_t *unacknowledged;
    json_int_t sent, received; /* the last numbers */
};

void message_stream_init(struct message_stream *stream, const struct message_handlers *handlers);
void message_stream_clear(struct message_stream *stream);

void message_stream_add(struct message_stream *stream, const char *type, json_t *stolen_fields);

/* One exchange's body: our acknowledgement, and the oldest unacknowledged messages. */
json_t *message_stream_outgoing(const struct message_stream *stream);

/* Takes the other end's body, and hands each new message to its handler. */
int message_stream_receive(struct message_stream *stream, const json_t *body, struct error *err);

/* The members "memory_mb" and "vcores" of any object. */
json_t *resources_json(struct resources resources);
int resources_read(const json_t *object, struct resources *resources, struct error *err);
