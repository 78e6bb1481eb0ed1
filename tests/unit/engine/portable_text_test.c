#define MR_PORTABLE
#include "tests/unit/engine/text_test.c" /* NOLINT(bugprone-suspicious-include) */
