/* request.h: shared by the server's files alone. */
#pragma once

#include "http/server.h"

void http_request_free(struct http_request *request);
