/* unit.h: cmocka with the headers that it needs first, and assertions about our errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/files.h"

/* Both use a `struct error err` of the caller's. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) < 0) {                                                                          \
            fail_msg("%s: %s", #call, err.text);                                                   \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_fails(call, words)                                                                  \
    do {                                                                                           \
        assert_int_equal((call), -1);                                                              \
        assert_contains(err.text, words);                                                          \
    } while (0)

#define assert_contains(text, words)                                                               \
    do {                                                                                           \
        if (!strstr(text, words))                                                                  \
            fail_msg("\"%s\" lacks \"%s\"", text, words);                                          \
    } while (0)

/* Set-up and tear-down that run a test inside a new, empty folder. */
static inline int enter_scratch_folder(void **state)
{
    char *folder = *state = xstrdup("/tmp/bobbin-unit-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int leave_scratch_folder(void **state)
{
    AUTO_FREE char *folder = *state;
    return chdir("/") < 0 ? -1 : tree_remove(folder, &(struct error){0});
}

#define scratch_test(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

static inline void write_text(const char *path, const char *text)
{
    struct error err;
    assert_ok(file_replace(path, text, strlen(text), 0644, UNSYNCED, &err));
}
