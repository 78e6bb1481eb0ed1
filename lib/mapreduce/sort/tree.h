/* tree.h: one pass of a merge, as a loser tree. */
#pragma once

#include "mapreduce/sort/merge.h"

/* Zeroed means closed. */
struct tree {
    struct key_order order;
    struct unpacker unpacker;
    struct run_reader *readers;
    struct contender *contenders; /* the next few records of each run */
    size_t line_up_length;
    struct contender **nodes; /* 0 is the winner, and the others lost a match each */
    size_t count;
    struct likeness likeness;
    bool needs_block;   /* the winner has been handed out, and was the last of its block */
    int64_t bytes_read; /* of the runs as stored */
    int culprit;        /* the map of the run that could not be read */
};

/* Close the tree even if this fails. */
int tree_open(struct tree *tree, const struct run *runs, size_t count,
              const struct merge_options *options, struct error *err);
void tree_close(struct tree *tree);

/* As merge_next. */
ssize_t tree_next(struct tree *tree, struct record *records, size_t max, struct error *err);
