/* xml_module.h: what the module conf-xml exports, as conf_xml_ops. It holds expat, which few
 * commands need. */
#pragma once

#include "base/json.h"

struct conf_xml_ops {
    /* [{"name", "value", "final"}], in the file's order and as written. NULL on failure. */
    json_t *(*parse)(const char *path, const char *bytes, size_t size, struct error *err);
};
