/* failure.h: our errors as HTTP replies in YARN's shape, and back. */
#pragma once

#include "base/json.h"

int http_failure_status(const struct error *err);
json_t *http_failure_body(const struct error *err);

/* `body` may be NULL. */
void http_failure_read(int status, const json_t *body, struct error *err);
