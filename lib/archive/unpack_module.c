#include "archive/unpack.h"
#include "base/install.h"

MODULE_EXPORT const struct unpack_module unpack_module = {unpack_archive};
