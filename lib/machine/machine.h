/* machine.h: what this machine can give to containers. */
#pragma once

#include <stdint.h>

/* Its memory, within the limits of this process's cgroups, less a reserve for the system. */
int64_t machine_memory_mb(void);

/* Its CPUs, within this process's affinity and CPU quota. At least 1. */
int64_t machine_vcores(void);
