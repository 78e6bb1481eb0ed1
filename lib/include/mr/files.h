/* mr/files.h: reading and writing SequenceFiles and MapFiles beside a job's own input and output,
 * in a task or a driver. Include <mr/job.h>.
 *
 * A path is local: in a task, a relative one names what -files or -archives placed there. A call
 * that fails ends the attempt, or the driver, with a message. */
#pragma once

#include "value.h"

typedef struct mr_reader mr_reader;
typedef struct mr_writer mr_writer;

/* Every member is optional. */
struct mr_file_options {
    mr_type key, value;          /* MR_TEXT if unset; a tuple is stored as its text */
    bool indexed;                /* a MapFile, whose keys must ascend */
    const char *codec;           /* such as "zstd"; unset, nothing is compressed */
    bool per_record;             /* compress each value by itself, not blocks of records */
    const char *const *metadata; /* names and values in turn, and then NULL */
};

struct mr_file_calls_ {
    mr_reader *(*open)(const char *path);
    bool (*read)(mr_reader *reader, mr_value *key, mr_value *value);
    bool (*find)(mr_reader *reader, mr_value key, mr_value *value);
    const char *(*metadata)(mr_reader *reader, const char *name);
    void (*close)(mr_reader *reader);
    mr_writer *(*create)(const char *path, const struct mr_file_options *options);
    void (*write)(mr_writer *writer, mr_value key, mr_value value);
    void (*finish)(mr_writer *writer);
};

/* Opens a SequenceFile, or a MapFile's folder. */
MR_INLINE_ mr_reader *mr_open(const char *path)
{
    return mr_library_.engine->files->open(path);
}

/* Gives the next record, which lives until the reader is next used; false after the last. */
MR_INLINE_ bool mr_read(mr_reader *reader, mr_value *key, mr_value *value)
{
    return mr_library_.engine->files->read(reader, key, value);
}

/* Gives the first value that a MapFile has for `key`, or false. After a find, mr_read goes on with
 * the records that follow. */
MR_INLINE_ bool mr_find(mr_reader *reader, mr_value key, mr_value *value)
{
    return mr_library_.engine->files->find(reader, key, value);
}

/* NULL if the file has none of that name. It lives as long as the reader. */
MR_INLINE_ const char *mr_metadata(mr_reader *reader, const char *name)
{
    return mr_library_.engine->files->metadata(reader, name);
}

MR_INLINE_ void mr_close(mr_reader *reader)
{
    mr_library_.engine->files->close(reader);
}

/* Starts a file that does not exist yet: mr_create(path, .key = MR_LONG, .indexed = true) */
#define mr_create(path, ...)                                                                       \
    (mr_library_.engine->files->create(path, &(const struct mr_file_options){__VA_ARGS__}))

MR_INLINE_ void mr_write(mr_writer *writer, mr_value key, mr_value value)
{
    mr_library_.engine->files->write(writer, key, value);
}

/* Puts the file on disk and frees the writer. Until then, nothing stands under its name. */
MR_INLINE_ void mr_finish(mr_writer *writer)
{
    mr_library_.engine->files->finish(writer);
}
