#include "http/client.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <string.h>

#include "base/hash_table.h"
#include "base/text.h"
#include "http/failure.h"

enum {
    TIMEOUT_SECONDS = HTTP_MAX_WAIT_MS / 1000 + 40,
    MAX_REPLY_BYTES = 1 << 30,
};

/* A connection, which carries one call at a time. */
struct lane {
    struct http_peer *peer;
    struct evhttp_connection *connection;
    bool was_used;
    struct timer *deliver;

    /* The call, while there is one. */
    http_answer_fn *done;
    void *arg;
    enum evhttp_cmd_type method;
    char *path;
    char *authorization;
    char *body;
    size_t body_size;
    bool was_resent;
    struct evhttp_request *reply; /* NULL if none came */

    struct lane *next, *next_idle;
};

struct http_peer {
    struct event_base *loop;
    char *url;
    char *host;
    uint16_t port;
    char *token;
    struct lane *lanes, *idle_lanes;
};

DEFINE_AUTO(evhttp_uri, evhttp_uri_free)
DEFINE_AUTO(evhttp_request, evhttp_request_free)

struct http_peer *http_peer_new(struct event_base *loop, const char *url, const char *token,
                                struct error *err)
{
    AUTO(evhttp_uri) *uri = text_starts_with(url, "http://") ? evhttp_uri_parse(url) : NULL;
    const char *host = uri ? evhttp_uri_get_host(uri) : NULL;
    if (!host || !*host || evhttp_uri_get_port(uri) <= 0) {
        error_format(err, ERR_INVALID, "\"%s\" is not http://host:port", url);
        return NULL;
    }
    struct http_peer *peer = xmalloc(sizeof *peer);
    *peer = (struct http_peer){
        .loop = loop,
        .url = xstrdup(url),
        .host = xstrdup(host),
        .port = (uint16_t)evhttp_uri_get_port(uri),
        .token = xstrdup(token),
    };
    return peer;
}

static void end_call(struct lane *lane)
{
    free(TAKE(lane->path));
    free(TAKE(lane->authorization));
    free(TAKE(lane->body));
}

void http_peer_free(struct http_peer *peer)
{
    if (!peer)
        return;
    for (struct lane *lane; (lane = peer->lanes); free(lane)) {
        peer->lanes = lane->next;
        if (lane->reply)
            evhttp_request_free(lane->reply);
        evhttp_connection_free(lane->connection);
        timer_free(lane->deliver);
        end_call(lane);
    }
    free(peer->url);
    free(peer->host);
    free(peer->token);
    free(peer);
}

const char *http_peer_url(const struct http_peer *peer)
{
    return peer->url;
}

/* libevent is still using the connection here, so the caller hears of it afterwards. */
static void on_reply(struct evhttp_request *reply, void *arg)
{
    struct lane *lane = arg;
    if (reply && evhttp_request_get_response_code(reply) != 0) {
        evhttp_request_own(reply);
        lane->reply = reply;
    }
    timer_start(lane->deliver, 0);
}

static void transmit(struct lane *lane)
{
    struct evhttp_request *request = evhttp_request_new(on_reply, lane);
    if (!request)
        out_of_memory();
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Host", lane->peer->host);
    evhttp_add_header(headers, "Authorization", lane->authorization);
    if (lane->body_size)
        evbuffer_add(evhttp_request_get_output_buffer(request), lane->body, lane->body_size);

    struct bufferevent *socket = evhttp_connection_get_bufferevent(lane->connection);
    bool was_open = bufferevent_getfd(socket) >= 0;
    if (evhttp_make_request(lane->connection, request, lane->method, lane->path) < 0)
        timer_start(lane->deliver, 0);
    else if (!was_open)
        setsockopt(bufferevent_getfd(socket), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void read_reply(struct evhttp_request *reply, struct http_answer *answer, struct error *err)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(reply);
    answer->size = evbuffer_get_length(body);
    answer->bytes = (const char *)evbuffer_pullup(body, -1);
    answer->headers = evhttp_request_get_input_headers(reply);

    const char *type = evhttp_find_header(answer->headers, "Content-Type");
    if (type && text_starts_with(type, "application/json"))
        answer->json = json_loadb(answer->bytes, answer->size, 0, NULL);
    int status = evhttp_request_get_response_code(reply);
    if (status / 100 == 2)
        answer->err = NULL;
    else
        http_failure_read(status, answer->json, err);
}

static void deliver(void *arg)
{
    struct lane *lane = arg;
    AUTO(evhttp_request) *reply = TAKE(lane->reply);

    /* The server may have closed an idle connection just as we took it up. */
    bool may_be_stale = lane->was_used;
    lane->was_used = reply != NULL;
    if (!reply && may_be_stale) {
        lane->was_resent = true;
        transmit(lane);
        return;
    }

    struct error err;
    struct http_answer answer = {.err = &err, .was_resent = lane->was_resent};
    if (reply)
        read_reply(reply, &answer, &err);
    else
        error_format(&err, ERR_UNAVAILABLE, "no answer from %s", lane->peer->url);
    end_call(lane);
    LL_PREPEND2(lane->peer->idle_lanes, lane, next_idle);
    lane->done(&answer, lane->arg);
    json_decref(answer.json);
}

static struct lane *idle_lane(struct http_peer *peer)
{
    struct lane *lane = peer->idle_lanes;
    if (lane) {
        peer->idle_lanes = lane->next_idle;
        return lane;
    }
    lane = xcalloc(1, sizeof *lane);
    lane->peer = peer;
    lane->deliver = timer_new(peer->loop, deliver, lane);
    lane->connection = evhttp_connection_base_new(peer->loop, NULL, peer->host, peer->port);
    if (!lane->connection)
        out_of_memory();
    evhttp_connection_set_timeout(lane->connection, TIMEOUT_SECONDS);
    evhttp_connection_set_max_body_size(lane->connection, MAX_REPLY_BYTES);
    bufferevent_set_max_single_write(evhttp_connection_get_bufferevent(lane->connection),
                                     HTTP_WRITE_BYTES);
    LL_PREPEND(peer->lanes, lane);
    return lane;
}

void http_send(struct http_peer *peer, const struct http_call *call, http_answer_fn *done,
               void *arg)
{
    struct lane *lane = idle_lane(peer);
    lane->done = done;
    lane->arg = arg;
    lane->was_resent = false;
    lane->method = call->method;
    lane->path = xstrdup(call->path);
    lane->authorization = xformat("Bearer %s", call->token ? call->token : peer->token);
    lane->body_size = call->size;
    if (call->body) {
        lane->body = json_compact(call->body);
        lane->body_size = strlen(lane->body);
    } else if (call->size) {
        lane->body = memcpy(xmalloc(call->size), call->bytes, call->size);
    }
    transmit(lane);
}

struct awaited {
    bool answered;
    json_t *json;
    struct error *err;
    const struct http_peer *peer;
};

static void on_awaited(const struct http_answer *answer, void *arg)
{
    struct awaited *awaited = arg;
    awaited->answered = true;
    if (answer->err)
        *awaited->err = *answer->err;
    else if (!answer->json)
        error_format(awaited->err, ERR_FAILED, "%s did not answer in JSON", awaited->peer->url);
    else
        awaited->json = json_incref(answer->json);
}

json_t *http_await(struct http_peer *peer, const struct http_call *call, struct error *err)
{
    struct awaited awaited = {.err = err, .peer = peer};
    http_send(peer, call, on_awaited, &awaited);
    while (!awaited.answered)
        event_base_loop(peer->loop, EVLOOP_ONCE);
    return awaited.json;
}

json_t *http_get(struct http_peer *peer, const char *path, struct error *err)
{
    return http_await(peer, &(struct http_call){EVHTTP_REQ_GET, path}, err);
}

json_t *http_post(struct http_peer *peer, const char *path, const json_t *body, struct error *err)
{
    return http_await(peer, &(struct http_call){EVHTTP_REQ_POST, path, body}, err);
}

char *http_escape(const char *text)
{
    char *escaped = evhttp_uriencode(text, -1, 0);
    if (!escaped)
        out_of_memory();
    return escaped;
}
