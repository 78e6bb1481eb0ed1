#include "base/install.h"
#include "nm/files/unpack.h"

MODULE_EXPORT const struct unpack_module unpack_module = {unpack_archive};
