/* storage.h: the one interface to where jobs' data lives. Everything here blocks.
 *
 * What a user typed becomes a location through storage_locate; every other call takes
 * locations. The back end is the local file system (local.c, local_file.c). Errors name the
 * location, and their kind tells absence (ERR_NOT_FOUND) and presence (ERR_CONFLICT) apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* The location of `path`, a plain path or a file:// one, anchored at the location `folder` if it
 * is relative. The caller frees it. NULL on failure, as for a scheme that has no back end. */
char *storage_locate(const char *folder, const char *path, struct error *err);

/* The same place with no links on the way, for the caller to free. NULL on failure. */
char *storage_canonical(const char *location, struct error *err);

enum storage_kind {
    STORAGE_FILE,
    STORAGE_FOLDER,
    STORAGE_SPECIAL,     /* a pipe, socket or device */
    STORAGE_UNREACHABLE, /* only in a listing: storage_stat says why */
};

/* Equal for all the names of one file or folder. */
struct storage_identity {
    uint64_t volume;
    uint64_t number;
};

static inline bool storage_same(struct storage_identity a, struct storage_identity b)
{
    return a.volume == b.volume && a.number == b.number;
}

/* For a link, all but `is_link` describe what it leads to. */
struct storage_info {
    enum storage_kind kind;
    bool is_link;
    bool is_public; /* anyone may read it, which spares a storage_check_readable */
    uid_t owner;
    int64_t size;
    struct storage_identity identity;
};

int storage_stat(const char *location, struct storage_info *info, struct error *err);

/* True for a broken link too. */
bool storage_exists(const char *location);

int storage_check_readable(const char *location, struct error *err);
/* Whether entries may be made in the folder, listed and removed. */
int storage_check_writable(const char *folder, struct error *err);

struct storage_entry {
    char *name;
    struct storage_info info;
};

/* Zeroed means empty. */
struct storage_entries {
    struct storage_entry *items;
    size_t count;
    size_t capacity;
};

#define AUTO_ENTRIES __attribute__((cleanup(storage_entries_clear)))

/* Takes `name`. */
void storage_entries_add(struct storage_entries *entries, char *name, struct storage_info info);
void storage_entries_clear(struct storage_entries *entries);

/* Appends a folder's entries, in byte order. */
int storage_list(const char *folder, struct storage_entries *entries, struct error *err);

/* Makes no parents, and fails if the name is taken. */
int storage_make_folder(const char *location, struct error *err);
/* Gives `location` the permissions and the group of `model`. */
int storage_copy_access(const char *model, const char *location, struct error *err);

/* Atomic. Replaces a file at `to`. */
int storage_rename(const char *from, const char *to, struct error *err);
/* Swaps two names atomically. Returns 1, 0 if this storage cannot, or -1. */
int storage_exchange(const char *a, const char *b, struct error *err);

/* Removes a file or a tree. Follows no link; absence is success. */
int storage_remove(const char *location, struct error *err);
bool storage_remove_if_empty(const char *folder);

/* Makes the changes to a folder's entries survive a power cut. */
int storage_sync_folder(const char *folder, struct error *err);

/* A short label kept beside a file's contents, where the storage has room for one. */
void storage_set_label(const char *location, const char *label);
bool storage_has_label(const char *location, const char *label);

/* Small files in one piece. Saving does not sync. Loading adds a NUL, and gives NULL on failure;
 * the caller frees the result. */
int storage_save(const char *location, const void *data, size_t size, struct error *err);
char *storage_load(const char *location, size_t *size, struct error *err);

struct storage_reader;

/* Opens a regular file. NULL on failure. */
struct storage_reader *storage_reader_open(const char *location, struct error *err);
/* As it was when opened. */
int64_t storage_reader_size(const struct storage_reader *reader);
/* Reads exactly `size` bytes: a file that ends sooner is an error. */
int storage_reader_read(struct storage_reader *reader, int64_t offset, void *data, size_t size,
                        struct error *err);
void storage_reader_free(struct storage_reader *reader);
DEFINE_AUTO(storage_reader, storage_reader_free)

struct storage_writer;

/* Creates a file that does not exist yet. NULL on failure. */
struct storage_writer *storage_writer_create(const char *location, struct error *err);
int storage_writer_append(struct storage_writer *writer, const void *data, size_t size,
                          struct error *err);
/* On success the contents are on disk; the name is once its folder has been synced. */
int storage_writer_finish(struct storage_writer *writer, int64_t *size, struct error *err);
void storage_writer_free(struct storage_writer *writer);
DEFINE_AUTO(storage_writer, storage_writer_free)
