/* map_file.h: a map's output file, which is one spill or a few.
 *
 * A spill is an index of one fixed-size entry for each partition, and then each partition's run.
 * The first starts the file and each entry says where the next starts, so a reducer finds its
 * runs with one small read each, whatever the number of partitions. */
#pragma once

#include "mapreduce/sort/merge.h"

/* Little-endian, as stored. */
struct index_entry {
    uint64_t offset, size;
    uint64_t next_spill; /* 0 after the last */
    uint32_t largest_block;
    uint16_t key_prefix, value_prefix, longest_key, longest_value;
    uint32_t unused;
    uint64_t checksum;
};

/* Where a partition's entry lies, in the spill that starts at `spill`. */
static inline int64_t index_entry_offset(int64_t spill, int partition)
{
    return spill + partition * (int64_t)sizeof(struct index_entry);
}

/* Checks the entry, and sets the run's offset and sizes from it. */
int index_entry_read(const struct index_entry *entry, int partition, struct run *run,
                     int64_t *next_spill, struct error *err);

/* Zeroed means closed. */
struct map_file {
    struct run_writer writer;
    int partitions;
    struct index_entry *index; /* of the spill in hand */
    int64_t index_offset;
    size_t spills;
    int64_t rewritten_records;
};

/* Close the file even if this fails. */
int map_file_create(struct map_file *file, const char *path, int partitions,
                    struct block_codec *codec, struct error *err);
void map_file_close(struct map_file *file);

/* A spill is written partition by partition, in order, through file->writer. */
void map_file_begin_spill(struct map_file *file);
void map_file_add_run(struct map_file *file, int partition, const struct run *run);
int map_file_end_spill(struct map_file *file, bool is_last, struct error *err);

/* After the last spill: merges them all into one. */
int map_file_merge_spills(struct map_file *file, const struct merge_options *options,
                          struct error *err);
