/* Files' contents on a local or shared POSIX file system. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/files.h"
#include "storage/storage.h"

enum {
    EARLY_SYNC_BYTES = 8 << 20,
    CACHED_BYTES = 32 << 20, /* so a modest file is still in memory for a job that follows */
};

struct storage_reader {
    char *path;
    int fd;
    int64_t size;
};

struct storage_writer {
    char *path;
    int fd;
    int64_t size;

    /* A long file is synced in the background as it grows, so that little is left at its end.
     * Starting write-back is not enough: the data would wait in the disk's own cache. */
    pthread_t syncer;
    bool is_syncing;
    int64_t sync_began_at; /* the size then */
    int sync_errno;        /* kept, because the kernel reports a lost write only once */
};

struct storage_reader *storage_reader_open(const char *location, struct error *err)
{
    /* O_NONBLOCK, because a file that has become a pipe would never open. */
    AUTO_CLOSE int fd = open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat found;
    if (fd < 0 || fstat(fd, &found) < 0) {
        error_format_errno(err, "cannot read %s", location);
        return NULL;
    }
    if (!S_ISREG(found.st_mode)) {
        error_format(err, ERR_INVALID, "%s is not a regular file", location);
        return NULL;
    }
    struct storage_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct storage_reader){xstrdup(location), take_fd(&fd), found.st_size};
    return reader;
}

int64_t storage_reader_size(const struct storage_reader *reader)
{
    return reader->size;
}

int storage_reader_read(struct storage_reader *reader, int64_t offset, void *data, size_t size,
                        struct error *err)
{
    for (char *next = data; size > 0;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(reader->fd, next, size, offset));
        if (got < 0)
            return error_errno(err, "cannot read %s at byte %" PRId64, reader->path, offset);
        if (got == 0)
            return error_set(err, ERR_INVALID,
                             "%s shrank while it was being read: it has no byte %" PRId64,
                             reader->path, offset);
        next += got;
        offset += got;
        size -= (size_t)got;
    }
    return 0;
}

void storage_reader_free(struct storage_reader *reader)
{
    close(reader->fd);
    free(reader->path);
    free(reader);
}

struct storage_writer *storage_writer_create(const char *location, struct error *err)
{
    int fd = open(location, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        error_format_errno(err, "cannot create %s", location);
        return NULL;
    }
    struct storage_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct storage_writer){.path = xstrdup(location), .fd = fd};
    return writer;
}

static void *sync_early(void *arg)
{
    struct storage_writer *writer = arg;
    if (fdatasync(writer->fd) < 0)
        writer->sync_errno = errno;
    /* In a container's share of the page cache, these pages would push out input read ahead. */
    (void)posix_fadvise(writer->fd, CACHED_BYTES, 0, POSIX_FADV_DONTNEED);
    return NULL;
}

static void await_early_sync(struct storage_writer *writer)
{
    if (writer->is_syncing)
        pthread_join(writer->syncer, NULL);
    writer->is_syncing = false;
}

static int check_early_sync(const struct storage_writer *writer, struct error *err)
{
    errno = writer->sync_errno;
    return errno ? error_errno(err, "cannot write %s", writer->path) : 0;
}

int storage_writer_append(struct storage_writer *writer, const void *data, size_t size,
                          struct error *err)
{
    if (fd_write_all(writer->fd, data, size) < 0)
        return error_errno(err, "cannot write %s", writer->path);
    writer->size += (int64_t)size;

    if (writer->size - writer->sync_began_at < EARLY_SYNC_BYTES ||
        (writer->is_syncing && pthread_tryjoin_np(writer->syncer, NULL) != 0))
        return 0;
    writer->is_syncing = false;
    if (check_early_sync(writer, err) < 0)
        return -1;
    writer->sync_began_at = writer->size;
    writer->is_syncing = pthread_create(&writer->syncer, NULL, sync_early, writer) == 0;
    return 0;
}

static int close_writer(struct storage_writer *writer, struct error *err)
{
    await_early_sync(writer);
    if (check_early_sync(writer, err) < 0)
        return -1;
    return close(take_fd(&writer->fd)) < 0 ? error_errno(err, "cannot write %s", writer->path) : 0;
}

int storage_writer_finish(struct storage_writer *writer, int64_t *size, struct error *err)
{
    if (writer->size > 0 && fdatasync(writer->fd) < 0)
        return error_errno(err, "cannot write %s", writer->path);
    *size = writer->size;
    return close_writer(writer, err);
}

void storage_writer_free(struct storage_writer *writer)
{
    await_early_sync(writer);
    close_if_open(&writer->fd);
    free(writer->path);
    free(writer);
}

int storage_save(const char *location, const void *data, size_t size, struct error *err)
{
    AUTO(storage_writer) *writer = storage_writer_create(location, err);
    if (!writer || storage_writer_append(writer, data, size, err) < 0)
        return -1;
    return close_writer(writer, err);
}

char *storage_load(const char *location, size_t *size, struct error *err)
{
    return file_read(location, SIZE_MAX, size, err);
}
