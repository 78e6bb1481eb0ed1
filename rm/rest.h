/* rest.h: the read-only API in YARN's shape (docs/rest.md). */
#pragma once

#include "http/server.h"

/* rest_cluster.c */
int rest_info(struct http_request *request, struct error *err);
int rest_metrics(struct http_request *request, struct error *err);
int rest_nodes(struct http_request *request, struct error *err);
int rest_node(struct http_request *request, struct error *err);

/* rest_scheduler.c */
int rest_scheduler(struct http_request *request, struct error *err);

/* rest_apps.c */
int rest_apps(struct http_request *request, struct error *err);
int rest_app(struct http_request *request, struct error *err);
