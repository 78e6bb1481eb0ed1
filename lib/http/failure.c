#include "http/failure.h"

static const struct {
    int status;
    const char *package, *exception;
} failures[ERR_KIND_COUNT] = {
    [ERR_FAILED] = {500, "org.apache.hadoop.yarn.exceptions", "YarnException"},
    [ERR_INVALID] = {400, "org.apache.hadoop.yarn.webapp", "BadRequestException"},
    [ERR_NOT_FOUND] = {404, "org.apache.hadoop.yarn.webapp", "NotFoundException"},
    [ERR_CONFLICT] = {409, "org.apache.hadoop.yarn.webapp", "ConflictException"},
    [ERR_UNAUTHORIZED] = {401, "org.apache.hadoop.security.authorize", "AuthorizationException"},
    [ERR_FORBIDDEN] = {403, "org.apache.hadoop.yarn.webapp", "ForbiddenException"},
    [ERR_UNAVAILABLE] = {503, "org.apache.hadoop.ipc", "RetriableException"},
};

int http_failure_status(const struct error *err)
{
    return failures[err->kind].status;
}

json_t *http_failure_body(const struct error *err)
{
    const char *exception = failures[err->kind].exception;
    return json_pack("{s:{s:s, s:s++, s:o}}", "RemoteException", "exception", exception,
                     "javaClassName", failures[err->kind].package, ".", exception, "message",
                     json_text(err->text));
}

void http_failure_read(int status, const json_t *body, struct error *err)
{
    enum error_kind kind = status < 500 ? ERR_INVALID : ERR_FAILED;
    for (size_t i = 0; i < ERR_KIND_COUNT; i++) {
        if (failures[i].status == status)
            kind = (enum error_kind)i;
    }
    const char *message = json_get_string(json_object_get(body, "RemoteException"), "message");
    if (*message)
        error_format(err, kind, "%s", message);
    else
        error_format(err, kind, "the server answered with HTTP status %d", status);
}
