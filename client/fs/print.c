/* The commands that print what files hold. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "client/fs/pour.h"
#include "client/fs/verbs.h"
#include "client/output.h"
#include "formats/source.h"

enum {
    END_BYTES = 1024, /* what -head and -tail show */
    FOLLOW_US = 200 * 1000,
    TEXT_PIECE_BYTES = 256 << 10,
};

static const struct spout standard_output = {STDOUT_FILENO, "standard output"};

static int print_stored(struct shell *shell, const struct item *item)
{
    return pour_file(shell, item, standard_output);
}

void fs_cat(struct shell *shell)
{
    shell_visit_matches(shell, print_stored);
}

static int print_unpacked(const char *location, struct error *err)
{
    AUTO(source) *source = source_open(location, 0, err);
    AUTO_FREE char *piece = xmalloc(TEXT_PIECE_BYTES);
    ssize_t got = -1;
    while (source && (got = source_read(source, piece, TEXT_PIECE_BYTES, err)) > 0)
        output_bytes(stdout, piece, (size_t)got);
    return (int)got;
}

static int print_decoded(struct shell *shell, const struct item *item)
{
    struct error err;
    if (item_is_folder(item))
        return shell_fail(shell, item->shown, strerror(EISDIR));
    return print_unpacked(item->location, &err) < 0 ? shell_fail_with(shell, &err) : 0;
}

void fs_text(struct shell *shell)
{
    shell_visit_matches(shell, print_decoded);
}

static int print_head(struct shell *shell, const struct item *item)
{
    AUTO_CLOSE int fd = pour_open(shell, item);
    return fd < 0 ? -1 : pour(shell, (struct spout){fd, item->shown}, standard_output, END_BYTES);
}

void fs_head(struct shell *shell)
{
    shell_visit_matches(shell, print_head);
}

static int print_tail(struct shell *shell, const struct item *item)
{
    AUTO_CLOSE int fd = pour_open(shell, item);
    if (fd < 0)
        return -1;
    lseek(fd, MAX(item->info.st_size - END_BYTES, 0), SEEK_SET);
    while (pour(shell, (struct spout){fd, item->shown}, standard_output, INT64_MAX) == 0) {
        if (!shell_has(shell, "f"))
            return 0;
        usleep(FOLLOW_US);
    }
    return -1;
}

void fs_tail(struct shell *shell)
{
    shell_visit_matches(shell, print_tail);
}
