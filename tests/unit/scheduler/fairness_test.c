/* Who goes first within a queue, and the admission of AppMasters. */
#include "tests/unit/scheduler/cluster.h"

/* The worked example of the paper "Dominant Resource Fairness". */
static void the_drf_papers_example_comes_out(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(18, 9));
    struct app *a = submit(cluster, .user = "a"), *b = submit(cluster, .user = "b");
    ask(a, GB(4, 1), 100);
    ask(b, GB(1, 3), 100);
    run(cluster);
    assert_int_equal(a->tasks, 3);
    assert_int_equal(b->tasks, 2);
    assert_int_equal(return_owed(cluster), 0);
}

static void users_share_equally_however_many_applications_they_run(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(12, 12));
    struct app *apps[] = {submit(cluster, .user = "a"), submit(cluster, .user = "a"),
                          submit(cluster, .user = "a"), submit(cluster, .user = "b")};
    for (size_t i = 0; i < COUNT_OF(apps); i++)
        ask(apps[i], GB(1, 1), 100);
    run(cluster);
    for (size_t i = 0; i < COUNT_OF(apps); i++)
        assert_int_equal(apps[i]->tasks, i < 3 ? 2 : 6);
}

static void priority_counts_only_among_a_users_own_applications(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(8, 8));
    struct app *low = submit(cluster, .user = "a"), *other = submit(cluster, .user = "b");
    struct app *high = submit(cluster, .user = "a", .has_priority = true, .priority = 5);
    ask(low, GB(1, 1), 100);
    ask(other, GB(1, 1), 100);
    ask(high, GB(1, 1), 100);
    run(cluster);
    assert_true(low->tasks == 0 && high->tasks == 4 && other->tasks == 4);

    sched_app_set_priority(low->handle, 9);
    run(cluster);
    assert_int_equal(return_owed(cluster), 4);
    assert_true(low->tasks == 4 && high->tasks == 0 && other->tasks == 4);
}

static void use_fifo(struct cluster *cluster, double minimum_user_percent)
{
    struct queue_plan *plan = queue_plan_default();
    plan->queues[1].fifo = true;
    plan->queues[1].minimum_user_percent = minimum_user_percent;
    set_queues(cluster, plan);
}

static void fifo_goes_by_priority_then_arrival_across_users(void **state)
{
    struct cluster *cluster = *state;
    use_fifo(cluster, 0);
    add_node(cluster, "n", GB(8, 8));
    struct app *unplaceable = submit(cluster, .user = "b"), *first = submit(cluster, .user = "a");
    struct app *second = submit(cluster, .user = "b"), *third = submit(cluster, .user = "a");
    struct app *urgent = submit(cluster, .user = "c", .has_priority = true, .priority = 1);
    ask(unplaceable, GB(9, 1), 1);
    ask(first, GB(1, 1), 4);
    ask(second, GB(1, 1), 4);
    ask(third, GB(1, 1), 4);
    ask(urgent, GB(1, 1), 2);
    run(cluster);
    assert_true(urgent->tasks == 2 && first->tasks == 4 && second->tasks == 2 && !third->tasks);
}

static void fifo_gives_each_user_a_minimum(void **state)
{
    struct cluster *cluster = *state;
    use_fifo(cluster, 50);
    add_node(cluster, "n", GB(8, 8));
    struct app *apps[] = {submit(cluster, .user = "a"), submit(cluster, .user = "b"),
                          submit(cluster, .user = "c")};
    for (size_t i = 0; i < COUNT_OF(apps); i++)
        ask(apps[i], GB(1, 1), 100);
    run(cluster);
    assert_true(apps[0]->tasks == 4 && apps[1]->tasks == 4 && apps[2]->tasks == 0);
}

static void lower_ask_numbers_are_served_first(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(2, 2));
    struct app *app = submit(cluster, .user = "a");
    sched_app_ask(app->handle, 7, &(struct sched_ask){GB(1, 1)}, 5);
    sched_app_ask(app->handle, 3, &(struct sched_ask){GB(1, 1)}, 1);
    run(cluster);
    assert_true(cluster->containers[0].grant.ask == 3 && cluster->containers[1].grant.ask == 7);
    assert_int_equal(scheduler_totals(cluster->scheduler).pending_containers, 4);
    sched_app_cancel(app->handle);
    assert_int_equal(scheduler_totals(cluster->scheduler).pending.memory_mb, 0);
    assert_null(sched_app_explain(app->handle));
}

static struct app *submit_job(struct cluster *cluster)
{
    return submit(cluster, .master = GB(1, 1), .largest_task = GB(1, 1));
}

static void a_large_job_owes_a_small_one_its_share(void **state)
{
    struct cluster *cluster = *state;
    struct sched_node *node = add_node(cluster, "n", GB(8, 2));
    struct app *large = submit_job(cluster);
    run(cluster);
    ask(large, GB(1, 1), 100);
    run(cluster);
    assert_int_equal(large->tasks, 2); /* its AppMaster's vcore is not debited */
    assert_true(resources_equal(sched_node_used(node), GB(3, 2)));

    struct app *small = submit_job(cluster);
    run(cluster);
    ask(small, GB(1, 1), 100);
    run(cluster);
    assert_waits_for(small, "2 of 2 vcores are in use (yarn.nodemanager.resource.cpu-vcores)");
    assert_true(cluster->containers[2].is_owed); /* the youngest */
    assert_int_equal(return_owed(cluster), 1);
    assert_true(large->tasks == 1 && small->tasks == 1);
    run_for(cluster, 10 * WARNING_MS);
    assert_int_equal(return_owed(cluster), 0);
}

static void jobs_take_turns_on_a_single_core(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(8, 1));
    struct app *jobs[] = {submit_job(cluster), submit_job(cluster)};
    run(cluster);
    ask(jobs[0], GB(1, 1), 100);
    ask(jobs[1], GB(1, 1), 100);
    run(cluster);
    for (int turn = 0; turn < 6; turn++) {
        assert_int_equal(jobs[turn % 2]->tasks, 1);
        assert_int_equal(return_owed(cluster), 1);
    }
}

static void appmasters_leave_room_for_tasks(void **state)
{
    struct cluster *cluster = *state;
    struct app *jobs[20];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = submit_job(cluster);
    run(cluster);
    assert_waits_for(jobs[0], "no node has registered");

    add_node(cluster, "n", GB(4, 2));
    run(cluster);
    assert_int_equal(cluster->container_count, 3);
    assert_waits_for(jobs[3], "3 AppMasters hold 3072 of the cluster's 4096 MB "
                              "(yarn.nodemanager.resource.memory-mb)");
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        assert_int_equal(jobs[i]->masters, 1);
        ask(jobs[i], GB(1, 1), 1);
        run(cluster);
        assert_int_equal(jobs[i]->tasks, 1);
        finish_app(cluster, jobs[i]);
    }
}

static void an_appmaster_keeps_off_the_only_node_that_fits_a_task(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "small", GB(2, 1));
    add_node(cluster, "large", GB(8, 8));
    submit(cluster, .master = GB(1, 1), .largest_task = GB(8, 1));
    run(cluster);
    assert_string_equal(last_node(cluster), "small");
    submit_job(cluster);
    struct app *third = submit_job(cluster);
    run(cluster);
    assert_string_equal(last_node(cluster), "small");
    assert_waits_for(third, "one more AppMaster would leave no room for tasks");
}

static void what_no_node_fits_blocks_nobody(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(4, 2));
    struct app *huge = submit(cluster, .master = GB(1, 1), .largest_task = GB(5, 1));
    struct app *tight = submit(cluster, .master = GB(1, 1), .largest_task = GB(4, 1));
    run_for(cluster, 600000);
    struct app *job = submit_job(cluster);
    run(cluster);
    assert_true(job->masters == 1 && !huge->masters && !tight->masters);
    assert_waits_for(huge, "unplaceable: it needs a container of 5120 MB and 1 vcore, which no "
                           "node fits; the largest have 4096 MB and 2 vcores");
    assert_waits_for(tight, "unplaceable: it needs an AppMaster of 1024 MB and 1 vcore and beside");
}

static void a_lost_node_does_not_leave_appmasters_deadlocked(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "kept", GB(2, 2));
    struct app *elder = submit_job(cluster), *younger = submit_job(cluster);
    struct sched_node *lost = add_node(cluster, "lost", GB(1, 1));
    run(cluster);
    assert_true(elder->masters && younger->masters);
    sched_node_remove(lost);
    ask(elder, GB(1, 1), 1);
    ask(younger, GB(1, 1), 1);
    run_for(cluster, WARNING_MS);
    sched_app_cancel(younger->handle);
    assert_int_equal(kill_preempted(cluster), 1);
    assert_true(elder->tasks == 1 && younger->masters == 0);
}

static void small_jobs_do_not_keep_a_large_one_out_for_ever(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(4, 2));
    struct app *running = submit_job(cluster);
    run(cluster);
    struct app *large = submit(cluster, .master = GB(1, 1), .largest_task = GB(3, 1));
    for (int i = 0; i < 10 && !large->masters; i++) {
        struct app *next = submit_job(cluster);
        run_for(cluster, 20000);
        finish_app(cluster, running);
        running = next;
    }
    assert_int_equal(large->masters, 1);
}

static void a_job_that_waits_for_an_earlier_one_holds_up_nobody(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(8, 8));
    struct app *earlier = submit_job(cluster);
    run(cluster);
    struct app *gang =
        submit(cluster, .master = GB(1, 1), .largest_task = GB(1, 1), .largest_gang = 7);
    run_for(cluster, 70000);
    struct app *later = submit_job(cluster);
    run(cluster);
    assert_int_equal(later->masters, 1);

    finish_app(cluster, earlier);
    struct app *latest = submit_job(cluster);
    run(cluster);
    assert_waits_for(latest, "has waited longer");
    finish_app(cluster, later);
    assert_int_equal(gang->masters, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(the_drf_papers_example_comes_out),
        cluster_test(users_share_equally_however_many_applications_they_run),
        cluster_test(priority_counts_only_among_a_users_own_applications),
        cluster_test(fifo_goes_by_priority_then_arrival_across_users),
        cluster_test(fifo_gives_each_user_a_minimum),
        cluster_test(lower_ask_numbers_are_served_first),
        cluster_test(a_large_job_owes_a_small_one_its_share),
        cluster_test(jobs_take_turns_on_a_single_core),
        cluster_test(appmasters_leave_room_for_tasks),
        cluster_test(an_appmaster_keeps_off_the_only_node_that_fits_a_task),
        cluster_test(what_no_node_fits_blocks_nobody),
        cluster_test(a_lost_node_does_not_leave_appmasters_deadlocked),
        cluster_test(small_jobs_do_not_keep_a_large_one_out_for_ever),
        cluster_test(a_job_that_waits_for_an_earlier_one_holds_up_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
