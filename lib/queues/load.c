#include "queues/load.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "conf/site.h"
#include "queues/values.h"

enum {
    MAX_DEPTH = 16,
    DEFAULT_MAX_APPLICATIONS = 10000,
};

/* Lets three queues have 33.33 each. */
static const double SUM_TOLERANCE = 0.05;

/* AppMasters only wait for tasks, so a burst of jobs must leave room to run many. */
static const double DEFAULT_MASTER_FRACTION = 0.5;

struct reader {
    struct queue_settings *settings;
    struct queue_plan *plan;
    struct queue_spec for_leaves; /* the limits that are set for all queues at once */
    struct strings *warnings;
    struct error *err;
};

static struct queue_setting key(const struct reader *reader, const struct queue_spec *queue,
                                const char *name)
{
    return queue_setting(reader->settings, queue->path, name);
}

static int read_master_limits(const struct reader *reader, struct queue_spec *queue)
{
    if (read_limit(key(reader, queue, "max-parallel-apps"), &queue->max_parallel_apps,
                   reader->err) < 0)
        return -1;
    return read_factor(key(reader, queue, "maximum-am-resource-percent"), 1,
                       &queue->max_master_fraction, reader->err);
}

static void inherit(struct queue_spec *queue, const struct queue_spec *parent)
{
    queue->maximum_allocation = parent->maximum_allocation;
    queue->fifo = parent->fifo;
    queue->user_limit_factor = parent->user_limit_factor;
    queue->minimum_user_percent = parent->minimum_user_percent;
    queue->default_priority = parent->default_priority;
    queue->disable_preemption = parent->disable_preemption;
    queue->default_lifetime_s = parent->default_lifetime_s;
    queue->maximum_lifetime_s = parent->maximum_lifetime_s;
    queue->default_label = parent->default_label ? xstrdup(parent->default_label) : NULL;
}

static int read_limits(const struct reader *reader, struct queue_spec *queue)
{
    struct error *err = reader->err;
    struct resources *largest = &queue->maximum_allocation;
    if (read_maximum(key(reader, queue, "maximum-capacity"), &queue->maximum, err) < 0 ||
        read_limit(key(reader, queue, "maximum-allocation-mb"), &largest->memory_mb, err) < 0 ||
        read_limit(key(reader, queue, "maximum-allocation-vcores"), &largest->vcores, err) < 0 ||
        read_limit(key(reader, queue, "maximum-applications"), &queue->max_applications, err) < 0 ||
        read_factor(key(reader, queue, "user-limit-factor"), 1e6, &queue->user_limit_factor, err) <
            0)
        return -1;
    return read_master_limits(reader, queue);
}

static int read_order(const struct reader *reader, struct queue_spec *queue)
{
    struct error *err = reader->err;
    int64_t priority = queue->default_priority;
    if (read_choice(key(reader, queue, "ordering-policy"), "fair|fifo", &queue->fifo, err) < 0 ||
        read_factor(key(reader, queue, "minimum-user-limit-percent"), 100,
                    &queue->minimum_user_percent, err) < 0 ||
        read_integer(key(reader, queue, "default-application-priority"), INT32_MIN, INT32_MAX,
                     &priority, err) < 0)
        return -1;
    queue->default_priority = (int32_t)priority;

    const char *label = key(reader, queue, "default-node-label-expression").text;
    if (label) {
        AUTO_FREE char *trimmed = text_trim(label);
        free(queue->default_label);
        queue->default_label = *trimmed ? TAKE(trimmed) : NULL;
    }
    return read_choice(key(reader, queue, "disable_preemption"), "false|true",
                       &queue->disable_preemption, err);
}

static int read_lifetimes(const struct reader *reader, struct queue_spec *queue)
{
    struct queue_setting usual = key(reader, queue, "default-application-lifetime");
    if (read_limit(usual, &queue->default_lifetime_s, reader->err) < 0 ||
        read_limit(key(reader, queue, "maximum-application-lifetime"), &queue->maximum_lifetime_s,
                   reader->err) < 0)
        return -1;
    if (usual.text && queue->maximum_lifetime_s &&
        queue->default_lifetime_s > queue->maximum_lifetime_s)
        return queue_setting_refuse(&usual, reader->err, "is above maximum-application-lifetime");
    return 0;
}

static int read_access(const struct reader *reader, struct queue_spec *queue)
{
    struct error *err = reader->err;
    struct queue_setting submitters = key(reader, queue, "acl_submit_applications");
    if (read_choice(key(reader, queue, "state"), "RUNNING|STOPPED", &queue->stopped, err) < 0 ||
        read_access_list(submitters, &queue->submitters, err) < 0 ||
        read_access_list(key(reader, queue, "acl_administer_queue"), &queue->administrators, err) <
            0)
        return -1;
    if (submitters.text && !queue->submitters.everyone &&
        reader->plan->queues[0].submitters.everyone)
        strings_add_owned(reader->warnings,
                          xformat("%s: %s keeps nobody out until " QUEUE_KEY_PREFIX
                                  "root.acl_submit_applications is set too, as to \" \"",
                                  submitters.source, submitters.name));
    return 0;
}

/* The children are the last `count` queues of the plan. */
static int read_capacities(const struct reader *reader, size_t count)
{
    struct queue_spec *children = reader->plan->queues + reader->plan->queue_count - count;
    struct queue_setting capacity;
    double sum = 0;
    size_t sized = 0;
    for (struct queue_spec *child = children; child < children + count; child++) {
        capacity = key(reader, child, "capacity");
        child->capacity.percent = 100;
        if (!capacity.text && count > 1)
            return queue_setting_refuse(&capacity, reader->err,
                                        "is not set; give each queue its percentage of the parent");
        if (read_capacity(capacity, &child->capacity, reader->err) < 0)
            return -1;
        sum += child->capacity.percent;
        sized += child->capacity.size.memory_mb > 0;
    }
    if (sized > 0 && sum > 0)
        return queue_setting_refuse(&capacity, reader->err,
                                    "and those of its siblings mix sizes with percentages");
    if (count > 0 && sized == 0 && fabs(sum - 100) > SUM_TOLERANCE)
        return queue_setting_refuse(&capacity, reader->err,
                                    "and those of its siblings add up to %g, not to 100", sum);
    return 0;
}

static int check_maximum(const struct reader *reader, const struct queue_spec *queue)
{
    double guarantee = 1, maximum = 1; /* as parts of the cluster; unknown if given as sizes */
    for (const struct queue_spec *above = queue; above != reader->plan->queues;
         above = &reader->plan->queues[above->parent]) {
        guarantee *= above->capacity.percent / 100;
        maximum *= above->maximum.percent > 0 ? above->maximum.percent / 100 : 1;
    }
    struct resources least = queue->capacity.size, most = queue->maximum.size;
    if (guarantee <= maximum + 1e-9 && !(most.memory_mb && least.memory_mb > most.memory_mb) &&
        !(most.vcores && least.vcores > most.vcores))
        return 0;
    struct queue_setting setting = key(reader, queue, "maximum-capacity");
    return queue_setting_refuse(&setting, reader->err, "is below the queue's capacity");
}

static int depth_of(const struct queue_spec *queue)
{
    int depth = 0;
    for (const char *at = queue->path; *at; at++)
        depth += *at == '.';
    return depth;
}

/* Its children are added to the plan, to be read in their turn. */
static int read_queue(const struct reader *reader, size_t index)
{
    struct queue_plan *plan = reader->plan;
    struct queue_spec *queue = &plan->queues[index];
    struct queue_setting listed = key(reader, queue, "queues");
    AUTO_STRINGS struct strings children = {0};
    if (read_queue_names(listed, &children, reader->err) < 0)
        return -1;
    if (index == 0 && children.count == 0)
        strings_add(&children, "default");
    if (plan->queue_count + children.count > QUEUE_PLAN_MAX_QUEUES + 1 ||
        (children.count > 0 && depth_of(queue) == MAX_DEPTH))
        return queue_setting_refuse(&listed, reader->err,
                                    "goes past the limit of %d queues in %d levels",
                                    QUEUE_PLAN_MAX_QUEUES, MAX_DEPTH);

    if (index > 0)
        inherit(queue, &plan->queues[queue->parent]);
    if (children.count == 0) {
        queue->max_parallel_apps = reader->for_leaves.max_parallel_apps;
        queue->max_master_fraction = reader->for_leaves.max_master_fraction;
    }
    if (read_limits(reader, queue) < 0 || read_order(reader, queue) < 0 ||
        read_lifetimes(reader, queue) < 0 || read_access(reader, queue) < 0 ||
        check_maximum(reader, queue) < 0)
        return -1;
    for (size_t i = 0; i < children.count; i++)
        queue_plan_add(plan, index, children.items[i]);
    return read_capacities(reader, children.count);
}

static int read_calculator(const struct reader *reader)
{
    struct queue_setting setting = queue_setting(reader->settings, NULL, "resource-calculator");
    const char *dot = setting.text ? strrchr(setting.text, '.') : NULL;
    if (dot)
        setting.text = dot + 1; /* Hadoop's files name a Java class */
    return read_choice(setting, "DominantResourceCalculator|DefaultResourceCalculator",
                       &reader->plan->memory_only, reader->err);
}

static int read_plan(struct reader *reader)
{
    struct queue_plan *plan = reader->plan;
    const struct queue_spec *all = &reader->for_leaves;
    struct error *err = reader->err;
    plan->queues[0].max_applications = DEFAULT_MAX_APPLICATIONS;
    reader->for_leaves.max_master_fraction = DEFAULT_MASTER_FRACTION;
    if (read_master_limits(reader, &reader->for_leaves) < 0 || read_calculator(reader) < 0 ||
        read_capacities(reader, 1) < 0 ||
        read_limit(key(reader, all, "maximum-applications"), &plan->queues[0].max_applications,
                   err) < 0)
        return -1;
    for (size_t index = 0; index < plan->queue_count; index++)
        if (read_queue(reader, index) < 0)
            return -1;
    if (read_mappings(key(reader, all, "queue-mappings"), plan, err) < 0)
        return -1;
    return read_choice(key(reader, all, "queue-mappings-override.enable"), "false|true",
                       &plan->mappings_override, err);
}

struct queue_plan *queue_plan_read(const struct conf *conf, struct strings *warnings,
                                   struct error *err)
{
    AUTO(queue_settings) *settings = queue_settings_new(conf, err);
    AUTO(queue_plan) *plan = queue_plan_new();
    if (!settings || read_plan(&(struct reader){settings, plan, {0}, warnings, err}) < 0)
        return NULL;
    queue_settings_warn_of_unread(settings, warnings);
    return TAKE(plan);
}

struct queue_plan *queue_plan_load(const struct conf *conf, struct strings *warnings,
                                   struct error *err)
{
    AUTO(conf) *fresh = conf_copy_above(conf, CONF_LAYER_SITE);
    if (conf_load_site(fresh, NULL, err) < 0 || conf_load_queue_file(fresh, NULL, err) < 0)
        return NULL;
    return queue_plan_read(fresh, warnings, err);
}
