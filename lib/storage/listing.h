/* listing.h: finding the files that a user means by a file, folder, glob or list of them.
 *
 * A name that exists is taken as it is, whatever characters it holds. Folders and wildcards pass
 * over hidden names, which begin with _ or a dot. Links are followed, but within a folder each
 * subfolder is read once, however many links lead to it. */
#pragma once

#include "storage/storage.h"

struct listing_rules {
    const char *folder;      /* the location that anchors relative paths; never a glob */
    const char *excluded;    /* a folder that is passed over like a hidden one, or NULL */
    bool recursive;          /* otherwise a folder within a folder is an error */
    bool takes_hidden;       /* within folders */
    struct strings *aliases; /* if not NULL, gets the links to folders that were passed over */
};

/* Appends regular files, named by their locations, in an order that depends only on the names.
 * An empty folder is no error; a path or glob that matches nothing is ERR_NOT_FOUND. */
int listing_find(const char *path, const struct listing_rules *rules, struct storage_entries *files,
                 struct error *err);
