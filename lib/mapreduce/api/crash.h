/* crash.h: a backtrace on stderr when a job's code crashes. */
#pragma once

/* From now on a fatal signal prints one, and then ends the process as it would have. */
void crash_report_enable(void);
