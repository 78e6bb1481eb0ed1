/* kernel_files.h: the small text files of /proc and of cgroups. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The text, for the caller to free. NULL if it cannot be read, as when the process has gone. */
char *kernel_read(const char *folder, const char *name);
char *kernel_read_process(pid_t pid, const char *name);

/* Returns -1 with errno set. */
int kernel_write(const char *folder, const char *name, const char *text);

/* The number after `label` at the start of a line; 0 if there is none or `text` is NULL. */
int64_t kernel_field(const char *text, const char *label);
