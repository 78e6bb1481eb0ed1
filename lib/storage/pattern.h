/* pattern.h: the text of Hadoop's path patterns. Nothing here touches storage. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/strings.h"

/* Appends the pieces of "a,b/{c,d}" between the commas that no braces enclose. */
void pattern_split_list(const char *text, struct strings *pieces);

/* Appends "a/c" and "b/c" for "{a,b}/c". Fails if there are unreasonably many. */
int pattern_expand_braces(const char *pattern, struct strings *expanded, struct error *err);

/* Whether it holds *, ?, [ or a backslash. */
bool pattern_has_wildcards(const char *pattern);

/* One name against one part of a pattern. Both are taken as UTF-8 where they are valid. */
bool pattern_matches(const char *pattern, const char *name);
