/* secret.h: the cluster's secret, with which the daemons sign and check tokens (HMAC-SHA256). */
#pragma once

#include "auth/claims.h"

/* One thread at a time may use it. */
struct secret;

/* Makes the file if it is missing; of several processes that race, all get the same secret.
 * Refuses a file that others can read. NULL on failure. */
struct secret *secret_open(const char *path, struct error *err);
/* Accepts NULL. */
void secret_free(struct secret *secret);

/* A token, for the caller to free. */
char *secret_sign(struct secret *secret, const struct claims *claims);

/* ERR_UNAUTHORIZED unless this secret signed the token. */
int secret_verify(struct secret *secret, const char *token, struct claims *claims,
                  struct error *err);
