#include "nm/enforce/pins.h"
#include "tests/unit/unit.h"

DEFINE_AUTO(pins, pins_free)

/* Sets of CPUs are written as bit masks. */
static struct pins *pins_of(unsigned allowed, int64_t first, int64_t count)
{
    cpu_set_t set = {0};
    for (int cpu = 0; cpu < 32; cpu++) {
        if (allowed >> cpu & 1)
            CPU_SET(cpu, &set);
    }
    return pins_new(&set, first, count);
}

static unsigned take(struct pins *pins, struct confinement *confinement)
{
    pins_choose(pins, confinement);
    pins_count(pins, confinement, 1);
    unsigned mask = 0;
    for (int cpu = 0; cpu < 32; cpu++)
        mask |= CPU_ISSET(cpu, &confinement->cpus) ? 1U << cpu : 0;
    return mask;
}

#define TASK(count) (&(struct confinement){.size.vcores = (count)})

static void tasks_get_cpus_of_their_own_whatever_appmasters_hold(void **state)
{
    AUTO(pins) *pins = pins_of(0x3, 0, 2);
    struct confinement appmaster = {.size.vcores = 1, .is_appmaster = true}, *first = TASK(1);
    assert_int_equal(take(pins, &appmaster), 0x1);
    assert_int_equal(take(pins, first), 0x2);
    assert_int_equal(take(pins, TASK(1)), 0x1);
    pins_count(pins, first, -1);
    assert_int_equal(take(pins, TASK(1)), 0x2);
}

static void nodes_on_one_machine_use_different_cpus(void **state)
{
    AUTO(pins) *one = pins_of(0xf0, 0, 2);
    AUTO(pins) *other = pins_of(0xf0, 2, 2);
    AUTO(pins) *wrapped = pins_of(0xf0, 7, 2);
    assert_int_equal(take(one, TASK(2)), 0x30);
    assert_int_equal(take(other, TASK(2)), 0xc0);
    assert_int_equal(take(wrapped, TASK(2)), 0x90);
}

static void more_vcores_than_cpus_gives_them_all(void **state)
{
    AUTO(pins) *pins = pins_of(0x5, 0, 64);
    assert_int_equal(take(pins, TASK(32)), 0x5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_get_cpus_of_their_own_whatever_appmasters_hold),
        cmocka_unit_test(nodes_on_one_machine_use_different_cpus),
        cmocka_unit_test(more_vcores_than_cpus_gives_them_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
