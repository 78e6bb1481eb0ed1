/* submit.h: the call that submits an application. It is answered once that is on disk. */
#pragma once

#include "http/server.h"

int submit_app(struct http_request *request, struct error *err);
