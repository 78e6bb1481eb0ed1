/* routes.h: every call that the ResourceManager answers, and who may make it. */
#pragma once

#include "rm/rm.h"

/* Serves on rm->listener. */
struct http_server *routes_serve(struct rm *rm);
