#include "machine/machine.h"
#include "machine/own_cgroup.h"
#include "tests/unit/unit.h"

static const char hybrid_mounts[] =
    "32 23 0:29 / /sys/fs/cgroup rw - tmpfs tmpfs rw,mode=755\n"
    "33 32 0:30 / /sys/fs/cgroup/cpuset rw shared:1 - cgroup cgroup rw,cpuset\n"
    "34 32 0:31 / /sys/fs/cgroup/cpu,cpuacct rw shared:2 - cgroup cgroup rw,cpu,cpuacct\n"
    "36 32 0:33 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
    "42 32 0:39 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";

static void expect(const char *memberships, const char *controller, const char *folder)
{
    AUTO(own_cgroup) *group = own_cgroup_parse(memberships, hybrid_mounts, controller);
    assert_string_equal(group ? group->folder : "none", folder);
}

static void finds_each_controller_in_its_own_mount(void **state)
{
    static const char memberships[] = "3:cpuset:/pinned\n2:cpu,cpuacct:/\n0::/a:b/c\n";
    expect(memberships, "cpu", "/sys/fs/cgroup/cpu,cpuacct");
    expect(memberships, "cpuset", "/sys/fs/cgroup/cpuset/pinned");
    expect(memberships, CGROUP_V2, "/sys/fs/cgroup/unified/a:b/c");
    expect(memberships, "pids", "none");
}

static void sees_only_what_a_mount_shows(void **state)
{
    expect("4:memory:/docker/abc\n", "memory", "/sys/fs/cgroup/memory");
    expect("4:memory:/docker/abc/job\n", "memory", "/sys/fs/cgroup/memory/job");
    expect("4:memory:/docker/abcd\n", "memory", "none");
    expect("0::/../outside\n", CGROUP_V2, "none");
}

static void offers_less_than_the_whole_machine(void **state)
{
    int64_t physical_mb = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20;
    assert_in_range(machine_memory_mb(), 1, physical_mb - 1);
    assert_in_range(machine_vcores(), 1, sysconf(_SC_NPROCESSORS_ONLN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_each_controller_in_its_own_mount),
        cmocka_unit_test(sees_only_what_a_mount_shows),
        cmocka_unit_test(offers_less_than_the_whole_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
