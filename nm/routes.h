/* routes.h: the calls that a node answers (docs/protocol.md, "Calls to a node"). */
#pragma once

#include "http/server.h"
#include "nm/node.h"

/* Takes the node's listening socket. */
struct http_server *routes_serve(struct node *node);
