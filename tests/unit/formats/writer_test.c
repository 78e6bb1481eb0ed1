#include <errno.h>
#include <stdatomic.h>

#include "storage/storage.h"
#include "tests/unit/unit.h"

enum {
    PIECE = 1 << 20,
    PIECES = 20
};

static atomic_int syncs;
static int failing_sync;

int __wrap_fdatasync(int fd);
int __wrap_fdatasync(int fd)
{
    if (++syncs != failing_sync)
        return 0;
    errno = EIO;
    return -1;
}

static int write_pieces(int pieces, struct error *err)
{
    static const char piece[PIECE];
    syncs = 0;
    unlink("f");
    AUTO(storage_writer) *writer = storage_writer_create("f", err);
    assert_non_null(writer);
    for (int i = 0; i < pieces; i++) {
        if (storage_writer_append(writer, piece, sizeof piece, err) < 0)
            return -1;
    }
    int64_t size;
    return storage_writer_finish(writer, &size, err);
}

static void only_a_long_file_is_synced_early(void **state)
{
    struct error err;
    failing_sync = 0;
    assert_ok(write_pieces(1, &err));
    assert_int_equal(syncs, 1);
    assert_ok(write_pieces(PIECES, &err));
    assert_in_range(syncs, 2, PIECES);
}

static void one_failed_sync_fails_the_file(void **state)
{
    struct error err;
    for (failing_sync = 1; failing_sync <= 2; failing_sync++)
        assert_fails(write_pieces(PIECES, &err), "cannot write f: Input/output error");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_a_long_file_is_synced_early),
        scratch_test(one_failed_sync_fails_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
