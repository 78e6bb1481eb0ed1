#include "nm/enforce/pins.h"

#include <sys/param.h>

enum {
    /* An AppMaster mostly sleeps, so no number of them makes a CPU as busy as one task does. */
    SLEEPER_LOAD = 1,
    WORKER_LOAD = 1 << 20,
};

struct pins {
    int count;
    struct pin {
        int cpu;
        int64_t load;
    } all[];
};

struct pins *pins_new(const cpu_set_t *allowed, int64_t first, int64_t count)
{
    int total = CPU_COUNT(allowed);
    struct pins *pins = xcalloc(1, sizeof *pins + (size_t)total * sizeof *pins->all);
    pins->count = (int)MIN(count, total);
    for (int cpu = 0, index = 0; index < total; cpu++) {
        if (CPU_ISSET(cpu, allowed))
            pins->all[(index++ + total - first % total) % total].cpu = cpu;
    }
    return pins;
}

void pins_free(struct pins *pins)
{
    free(pins);
}

void pins_choose(const struct pins *pins, struct confinement *confinement)
{
    CPU_ZERO(&confinement->cpus);
    for (int64_t chosen = 0; chosen < confinement->size.vcores; chosen++) {
        const struct pin *best = NULL;
        for (const struct pin *pin = pins->all; pin < pins->all + pins->count; pin++) {
            if (!CPU_ISSET(pin->cpu, &confinement->cpus) && (!best || pin->load < best->load))
                best = pin;
        }
        if (!best)
            return;
        CPU_SET(best->cpu, &confinement->cpus);
    }
}

void pins_count(struct pins *pins, const struct confinement *confinement, int change)
{
    bool sleeps = confinement->is_appmaster;
    for (struct pin *pin = pins->all; pin < pins->all + pins->count; pin++) {
        if (CPU_ISSET(pin->cpu, &confinement->cpus)) {
            pin->load += change * (sleeps ? SLEEPER_LOAD : WORKER_LOAD);
            sleeps = false;
        }
    }
}
