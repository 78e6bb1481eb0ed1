/* hash_table.h: uthash and utlist, with running out of memory handled as everywhere else. */
#pragma once

#include "base/alloc.h"

#define uthash_fatal(message) out_of_memory()

#include <uthash.h>
#include <utlist.h>
