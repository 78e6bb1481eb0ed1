/* xml.h: Hadoop's XML settings files, read by Hadoop's rules. */
#pragma once

#include "conf/conf.h"

/* Whether a settings file begins as XML does, in UTF-8 or UTF-16. */
bool conf_looks_like_xml(const char *bytes, size_t size);

/* Sets what the file `source.name` holds. An empty value is ignored and the last of a key wins.
 * ${...} stands for a key, whose value so far is used, or for a variable of the environment. */
int conf_set_xml(struct conf *conf, const char *bytes, size_t size, struct conf_source source,
                 struct error *err);
