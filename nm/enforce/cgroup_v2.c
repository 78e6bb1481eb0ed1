/* cgroup v2: one hierarchy, in which only the root may both hold processes and hand controllers
 * to its children. Anywhere else we must be alone in our group, and step down into a leaf.
 *
 * libcgroup sets the limits, but does not make the groups: it would write to every ancestor,
 * and those are not ours. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/log.h"
#include "enforce/backend.h"
#include "supervision/groups.h"
#include "supervision/kernel_files.h"

#define SUBTREE_CONTROL "cgroup.subtree_control"

static int switch_controller(const char *folder, char sign, enum controller controller)
{
    AUTO_FREE char *change = xformat("%c%s", sign, controller_names[controller]);
    return kernel_write(folder, SUBTREE_CONTROL, change);
}

static bool is_root(const char *folder)
{
    AUTO_FREE char *type = kernel_read(folder, "cgroup.type");
    return !type;
}

static int step_into_leaf(struct hierarchy *hierarchy, const char *folder, struct error *err)
{
    AUTO_FREE char *members = kernel_read(folder, "cgroup.procs");
    AUTO_FREE char *only_us = xformat("%d\n", getpid());
    if (!members || strcmp(members, only_us) != 0)
        return error_set(err, ERR_CONFLICT,
                         "other processes share the cgroup %s; start the node in one of its own, "
                         "as `systemd-run --scope -p Delegate=yes` does",
                         folder);
    hierarchy->leaf = xformat("%s/%s-node", folder, hierarchy->prefix);
    if ((mkdir(hierarchy->leaf, 0755) < 0 && errno != EEXIST) ||
        kernel_write(hierarchy->leaf, "cgroup.procs", "0") < 0)
        return error_errno(err, "cannot move into the cgroup %s", hierarchy->leaf);
    return 0;
}

static int open_v2(struct hierarchy *hierarchy, struct error *err)
{
    AUTO(own_cgroup) *own = own_cgroup_find(CGROUP_V2);
    if (!own)
        return error_set(err, ERR_NOT_FOUND, "no cgroups are mounted");
    AUTO_FREE char *offered = kernel_read(own->folder, "cgroup.controllers");
    if (!offered || !cgroup_list_has(offered, controller_names[CONTROLLER_MEMORY]))
        return error_set(err, ERR_NOT_FOUND, "%s lacks the memory controller", own->folder);
    if (access(own->folder, W_OK) < 0)
        return error_errno(err, "cannot make cgroups in %s", own->folder);
    if (!is_root(own->folder) && step_into_leaf(hierarchy, own->folder, err) < 0)
        return -1;

    for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        if (switch_controller(own->folder, '+', controller) == 0)
            hierarchy->parents[controller] = own_cgroup_copy(own);
        else if (controller == CONTROLLER_MEMORY)
            return error_errno(err, "cannot enable the memory controller in %s", own->folder);
    }
    return libcgroup_start(err);
}

static int apply_v2(const struct hierarchy *hierarchy, const struct confinement *confinement,
                    struct error *err)
{
    const struct limit limits[] = {
        {CONTROLLER_MEMORY, "memory.max", confinement->size.memory_mb << 20},
        {CONTROLLER_MEMORY, "memory.swap.max", 0, ENOENT}, /* missing in a kernel without swap */
        {CONTROLLER_MEMORY, "memory.oom.group", 1},
        {CONTROLLER_CPU, "cpu.max", confinement->size.vcores * CPU_PERIOD_US},
        {CONTROLLER_PIDS, "pids.max", confinement->max_processes},
    };
    const char *folder = confinement->groups[CONTROLLER_MEMORY];
    if (mkdir(folder, 0755) < 0)
        return error_errno(err, "cannot make the cgroup %s", folder);
    return libcgroup_set(hierarchy, confinement, limits, COUNT_OF(limits), err);
}

/* The root's controllers stay on: it is shared, and others may have come to rely on them. */
static void close_v2(struct hierarchy *hierarchy)
{
    AUTO_FREE char *leaf = TAKE(hierarchy->leaf);
    if (!leaf)
        return;
    AUTO_FREE char *folder = path_parent(leaf);
    for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++)
        switch_controller(folder, '-', controller);
    kernel_write(folder, "cgroup.procs", "0");
    struct error err;
    if (group_remove(leaf, &err) < 0)
        log_warn("%s", err.text);
}

const struct backend cgroup_v2_backend = {
    .name = "cgroup-v2",
    .enforcement = ENFORCE_CGROUP_V2,
    .open = open_v2,
    .apply = apply_v2,
    .close = close_v2,
};
