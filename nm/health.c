#include "nm/health.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/files.h"
#include "base/log.h"
#include "nm/files/scratch.h"
#include "nm/uplink.h"

struct health {
    struct node *node;
    struct timer *next_check;
    char *report;
};

/* NULL if it has room. */
static char *judge_folder(const struct conf *conf, const char *folder)
{
    int64_t floor_mb = conf_int(conf, CONF_NM_MIN_FREE_MB);
    struct statvfs disk;
    if (statvfs(folder, &disk) < 0 || disk.f_blocks == 0 ||
        (int64_t)(disk.f_bavail * disk.f_frsize >> 20) >= floor_mb)
        return NULL;
    return xformat("%s has less than %" PRId64 " MB free (%s)", folder, floor_mb,
                   conf_name(CONF_NM_MIN_FREE_MB));
}

static char *judge(const struct node *node)
{
    AUTO_FREE char *cache = scratch_cache_folder(node->scratch);
    AUTO_FREE char *scratch = path_parent(cache);
    char *report = judge_folder(node->daemon->conf, scratch);
    if (!report)
        report = judge_folder(node->daemon->conf, node->log_dir);
    return report ? report : xstrdup("");
}

static void check(void *arg)
{
    struct health *health = arg;
    AUTO_FREE char *last = health->report;
    health->report = judge(health->node);
    if (strcmp(last, health->report) != 0) {
        log_warn("%s", *health->report ? health->report : "the disks have room again");
        uplink_send(health->node->uplink, "health",
                    json_pack("{s:o}", "health", json_text(health->report)));
    }
    timer_start(health->next_check, conf_int(health->node->daemon->conf, CONF_NM_DISK_CHECK_MS));
}

struct health *health_watch(struct node *node)
{
    struct health *health = xmalloc(sizeof *health);
    *health = (struct health){node, timer_new(node->daemon->loop, check, health), xstrdup("")};
    check(health);
    return health;
}

void health_free(struct health *health)
{
    if (!health)
        return;
    timer_free(health->next_check);
    free(health->report);
    free(health);
}

const char *health_report(const struct health *health)
{
    return health->report;
}
