/* files.h: the engine's half of <mr/files.h>. */
#pragma once

#include <mr/job.h>

extern const struct mr_file_calls_ file_calls;

/* Closes what the job left open, and so removes the files that it did not finish. */
void file_calls_close_all(void);
