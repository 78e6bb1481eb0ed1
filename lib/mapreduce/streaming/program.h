/* program.h: finding the program that a command names, or saying why it cannot run. */
#pragma once

#include "base/error.h"
#include "base/strings.h"

struct program {
    char *path;
    struct strings arguments;
};

/* Looks in the current folder, and then on `search_path`. A script needs no permission to execute,
 * and one with no #! line is given to sh. Clear the program even if this fails. */
int program_find(struct program *program, const struct strings *words, const char *search_path,
                 struct error *err);
void program_clear(struct program *program);
