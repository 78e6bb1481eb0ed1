/* rest_lists.h: how YARN's API filters lists. */
#pragma once

#include "http/server.h"

/* Appends the comma-separated values of every query parameter called `name`. */
void rest_query_values(const struct http_request *request, const char *name,
                       struct strings *values);

/* Refuses a value that is not among the space-separated `choices`, in any letter case. */
int rest_check_choices(const struct strings *values, const char *choices, struct error *err);

/* In any letter case. With no values, everything is selected. */
bool rest_selects(const struct strings *values, const char *value);
