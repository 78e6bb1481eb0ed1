#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>

#include "archive/unpack.h"
#include "tests/unit/unit.h"

enum {
    MAX_BYTES = 1 << 20,
    HARD_LINK = 0,
};

struct member {
    const char *path;
    mode_t mode;      /* with its type, or HARD_LINK */
    const char *text; /* or a link's target */
};

#define MEMBERS(...) ((const struct member[]){__VA_ARGS__, {0}})

static void add_member(struct archive *archive, const struct member *member)
{
    struct archive_entry *entry = archive_entry_new();
    size_t size = S_ISREG(member->mode) ? strlen(member->text) : 0;
    archive_entry_set_pathname(entry, member->path);
    archive_entry_set_mode(entry, member->mode == HARD_LINK ? S_IFREG : member->mode);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (member->mode == HARD_LINK)
        archive_entry_set_hardlink(entry, member->text);
    if (S_ISLNK(member->mode))
        archive_entry_set_symlink(entry, member->text);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    assert_int_equal(archive_write_data(archive, member->text, size), size);
    archive_entry_free(entry);
}

/* The name chooses the format. Names are written as UTF-8, and read in the C locale. */
static void pack(const char *name, const struct member *members)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    struct archive *archive = archive_write_new();
    assert_int_equal(archive_write_set_format_filter_by_ext(archive, name), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(archive, name), ARCHIVE_OK);
    for (; members->path; members++)
        add_member(archive, members);
    archive_write_free(archive);
    setlocale(LC_CTYPE, "C");
}

static int unpack(const char *name, struct error *err)
{
    static const atomic_bool is_cancelled;
    AUTO_CLOSE int fd = open(name, O_RDONLY);
    if (tree_remove("out", err) < 0)
        return -1;
    return unpack_archive(&(struct unpacking){fd, "out", MAX_BYTES, &is_cancelled}, err);
}

static void expect_file(const char *path, const char *text, mode_t mode)
{
    struct error err;
    AUTO_FREE char *found = file_read(path, MAX_BYTES, NULL, &err);
    assert_ok(found ? 0 : -1);
    assert_string_equal(found, text);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 07700, mode);
}

static void every_format_unpacks_read_only(void **state)
{
    static const char *const names[] = {"a.tar", "a.tar.gz", "a.tgz", "a.tar.xz", "a.zip", "a.jar"};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pack(names[i],
             MEMBERS({"./", S_IFDIR | 0755}, {"./bin/run", S_IFREG | 04755, "run"},
                     {"bin", S_IFDIR | 0500}, {"a/b/café", S_IFREG | 0644, "old"},
                     {"a/b/café", S_IFREG | 0644, "new"}, {"link", S_IFLNK | 0777, "bin/run"}));
        assert_ok(unpack(names[i], &err));
        expect_file("out/a/b/café", "new", 0400);
        expect_file("out/link", "run", 0500);
    }
}

static void hard_links_stay_inside(void **state)
{
    struct error err;
    pack("a.tar", MEMBERS({"d/one", S_IFREG | 0644, "1"}, {"two", HARD_LINK, "d/one"}));
    assert_ok(unpack("a.tar", &err));
    expect_file("out/two", "1", 0400);

    write_text("private", "mine");
    pack("a.tar", MEMBERS({"stolen", HARD_LINK, "../private"}));
    assert_fails(unpack("a.tar", &err), "outside");
    pack("a.tar", MEMBERS({"up", S_IFLNK | 0777, ".."}, {"stolen", HARD_LINK, "up/private"}));
    assert_fails(unpack("a.tar", &err), "cannot enter up");
}

static void nothing_is_written_outside(void **state)
{
    struct error err;
    AUTO_FREE char *absolute = path_absolute("escaped");
    const char *const paths[] = {"../escaped", "a/../../escaped", absolute, "up/escaped"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        pack("a.tar", MEMBERS({"up", S_IFLNK | 0777, ".."}, {paths[i], S_IFREG | 0644, "x"}));
        assert_fails(unpack("a.tar", &err), paths[i]);
    }
    pack("a.tar", MEMBERS({"f", S_IFLNK | 0777, absolute}, {"f", S_IFREG | 0644, "x"}));
    assert_ok(unpack("a.tar", &err));
    assert_int_equal(access("escaped", F_OK), -1);
}

static void bad_archives_are_refused(void **state)
{
    struct error err;
    AUTO_FREE char *large = xformat("%*s", MAX_BYTES, "");
    pack("a.tgz", MEMBERS({"large", S_IFREG | 0644, large}));
    assert_fails(unpack("a.tgz", &err), "bobbin.nodemanager.archive.max-size");

    pack("a.tar", MEMBERS({"large", S_IFREG | 0644, large}));
    assert_int_equal(truncate("a.tar", MAX_BYTES / 2), 0);
    assert_fails(unpack("a.tar", &err), "not a whole tar or zip archive");

    write_text("a.zip", "just text");
    assert_fails(unpack("a.zip", &err), "not a whole tar or zip archive");

    pack("a.tar", MEMBERS({"pipe", S_IFIFO | 0644}));
    assert_fails(unpack("a.tar", &err), "not a file, a folder or a link");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_format_unpacks_read_only),
        scratch_test(hard_links_stay_inside),
        scratch_test(nothing_is_written_outside),
        scratch_test(bad_archives_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
