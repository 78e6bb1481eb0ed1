#include "http/credentials.h"

#include <resolv.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static char *basic_password(const char *base64)
{
    size_t capacity = strlen(base64) + 1;
    AUTO_FREE char *pair = xcalloc(1, capacity);
    /* glibc's decoder, because AppMasters do not load OpenSSL. */
    if (b64_pton(base64, (unsigned char *)pair, capacity - 1) < 0)
        return NULL;
    const char *colon = strchr(pair, ':');
    return colon ? xstrdup(colon + 1) : NULL;
}

char *http_credentials_token(const char *header)
{
    static const char bearer[] = "Bearer ", basic[] = "Basic ";
    if (header && strncasecmp(header, bearer, strlen(bearer)) == 0)
        return text_trim(header + strlen(bearer));
    if (header && strncasecmp(header, basic, strlen(basic)) == 0)
        return basic_password(header + strlen(basic));
    return NULL;
}
