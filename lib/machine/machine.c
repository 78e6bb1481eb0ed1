#include "machine/machine.h"

#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "base/files.h"
#include "machine/own_cgroup.h"

enum {
    RESERVE_SHARE = 10, /* a tenth */
    MIN_RESERVE_MB = 64,
    MAX_RESERVE_MB = 8192,
};

#define UNLIMITED INT64_MAX

/* The number at `index` in a control file. Files say "max" or -1 for no limit. */
static int64_t read_number(const char *folder, const char *name, size_t index)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *text = file_read(path, 4096, NULL, &(struct error){0});
    AUTO_STRINGS struct strings words = {0};
    strings_add_split(&words, text ? text : "", ' ');
    int64_t number = index < words.count ? strtoll(words.items[index], NULL, 10) : 0;
    return number > 0 ? number : UNLIMITED;
}

static int64_t whole_cpus(int64_t quota, int64_t period)
{
    return quota == UNLIMITED ? UNLIMITED : quota / period;
}

static int64_t v1_bytes(const char *folder)
{
    return read_number(folder, "memory.limit_in_bytes", 0);
}

static int64_t v2_bytes(const char *folder)
{
    return read_number(folder, "memory.max", 0);
}

static int64_t v1_cpus(const char *folder)
{
    return whole_cpus(read_number(folder, "cpu.cfs_quota_us", 0),
                      read_number(folder, "cpu.cfs_period_us", 0));
}

static int64_t v2_cpus(const char *folder)
{
    return whole_cpus(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
}

/* The least of `limit` and the limits of our group and its ancestors. */
static int64_t tighten(int64_t limit, const char *controller, int64_t (*limit_of)(const char *))
{
    AUTO(own_cgroup) *group = own_cgroup_find(controller);
    while (group && strlen(group->folder) >= group->mount_length) {
        int64_t found = limit_of(group->folder);
        limit = MIN(limit, found);
        *strrchr(group->folder, '/') = '\0';
    }
    return limit;
}

int64_t machine_memory_mb(void)
{
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    int64_t mb = tighten(tighten(bytes, "memory", v1_bytes), CGROUP_V2, v2_bytes) >> 20;
    int64_t reserve = MIN(MAX(mb / RESERVE_SHARE, MIN_RESERVE_MB), MAX_RESERVE_MB);
    return mb - MIN(reserve, mb / 2);
}

int64_t machine_vcores(void)
{
    cpu_set_t allowed;
    int64_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : sysconf(_SC_NPROCESSORS_ONLN);
    cpus = tighten(tighten(cpus, "cpu", v1_cpus), CGROUP_V2, v2_cpus);
    return MAX(cpus, 1);
}
