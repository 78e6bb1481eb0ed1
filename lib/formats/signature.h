/* signature.h: what the first bytes of a text file say about the rest. */
#pragma once

#include "base/error.h"

#define SEQUENCE_MAGIC "SEQ\x06"

bool signature_is_sequence(const char *head, size_t size);

/* Refuses a file that would be misread as text. Returns the size of the UTF-8 byte order mark
 * that it begins with, 0 if there is none, or -1. */
int signature_check(const char *path, const char *head, size_t size, struct error *err);
