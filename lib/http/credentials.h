/* credentials.h: finding the token in an Authorization header. */
#pragma once

/* A Bearer token or a Basic password, for the caller to free. NULL if there is neither. */
char *http_credentials_token(const char *header);
