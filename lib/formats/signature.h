/* signature.h: what the first bytes of a text file say about the rest. */
#pragma once

#include "base/error.h"

/* Refuses a file that would be misread as text. Returns the size of the UTF-8 byte order mark
 * that it begins with, 0 if there is none, or -1. */
int signature_check(const char *path, const char *head, size_t size, struct error *err);
