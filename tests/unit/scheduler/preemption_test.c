/* Getting a guarantee back. */
#include "tests/unit/scheduler/cluster.h"

static struct app *start_job(struct cluster *cluster, const char *queue, struct resources size,
                             int tasks)
{
    struct app *app = submit(cluster, .queue = queue, .master = GB(1, 1), .largest_task = size);
    run(cluster);
    ask(app, size, app->masters ? tasks : 0);
    run(cluster);
    return app;
}

/* Leaves it between tasks, if it was admitted. */
static struct app *start_once(struct cluster *cluster, const char *queue, struct resources size)
{
    struct app *app = submit(cluster, .queue = queue, .master = GB(1, 1), .largest_task = size,
                             .runs_once = true);
    run(cluster);
    if (app->masters) {
        ask(app, size, 1);
        run(cluster);
        finish_task(cluster, app);
    }
    return app;
}

static void limit_queue_a(struct cluster *cluster, double percent)
{
    struct queue_plan *plan = two_queues(percent);
    plan->queues[1].maximum.percent = percent;
    set_queues(cluster, plan);
}

/* The application whose AppMaster is preempted within a long time, if any. There is at most one. */
static struct app *evicted(struct cluster *cluster)
{
    run_for(cluster, 10 * WARNING_MS);
    struct app *app = NULL;
    for (int i = 0; i < cluster->container_count; i++)
        if (cluster->containers[i].is_preempted && cluster->containers[i].grant.container) {
            assert_null(app);
            app = cluster->containers[i].grant.app;
        }
    return app;
}

static void the_youngest_tasks_are_warned_and_then_killed(void **state)
{
    struct cluster *cluster = *state;
    set_queues(cluster, two_queues(50));
    add_node(cluster, "n", GB(40, 8));
    struct app *borrower = start_job(cluster, "a", GB(1, 1), 100);
    struct app *owner = start_job(cluster, "b", GB(1, 1), 100);
    for (int i = 0; i <= 8; i++)
        assert_int_equal(cluster->containers[i].is_warned, i > 4);
    run_for(cluster, WARNING_MS - 100);
    assert_int_equal(kill_preempted(cluster), 0);
    run_for(cluster, 100);
    assert_int_equal(kill_preempted(cluster), 4);
    assert_true(borrower->tasks == 4 && owner->tasks == 4);
    run_for(cluster, 10 * WARNING_MS);
    assert_int_equal(return_owed(cluster), 0);
}

static void a_warned_container_is_spared_when_its_room_is_not_needed(void **state)
{
    struct cluster *cluster = *state;
    set_queues(cluster, two_queues(50));
    add_node(cluster, "n", GB(40, 8));
    struct app *borrower = start_job(cluster, "a", GB(1, 1), 100);
    struct app *owner = start_job(cluster, "b", GB(1, 1), 1);
    assert_true(cluster->containers[8].is_warned);
    finish_task(cluster, borrower);
    assert_int_equal(owner->tasks, 1);
    run_for(cluster, 10 * WARNING_MS);
    assert_int_equal(kill_preempted(cluster), 0);
}

static void a_protected_queue_is_only_asked(void **state)
{
    struct cluster *cluster = *state;
    struct queue_plan *plan = two_queues(50);
    plan->queues[1].disable_preemption = true;
    set_queues(cluster, plan);
    add_node(cluster, "n", GB(40, 8));
    start_job(cluster, "a", GB(1, 1), 100);
    start_job(cluster, "b", GB(1, 1), 100);
    run_for(cluster, 10 * WARNING_MS);
    assert_int_equal(kill_preempted(cluster), 0);
    assert_int_equal(return_owed(cluster), 4);
}

static void victims_come_from_one_node_and_their_room_is_kept(void **state)
{
    struct cluster *cluster = *state;
    set_queues(cluster, two_queues(50));
    add_node(cluster, "one", GB(40, 4));
    add_node(cluster, "two", GB(40, 4));
    struct app *borrower = start_job(cluster, "a", GB(1, 1), 100);
    struct app *owner = start_job(cluster, "b", GB(1, 4), 1);
    run_for(cluster, WARNING_MS);
    for (int i = 1; i <= 8; i++)
        if (cluster->containers[i].is_preempted) {
            release(&cluster->containers[i]);
            run(cluster);
        }
    assert_true(borrower->tasks == 4 && owner->tasks == 1);
    assert_int_equal(cluster->container_count, 11);
}

static void appmasters_go_when_nothing_else_will_do(void **state)
{
    struct cluster *cluster = *state;
    set_queues(cluster, two_queues(50));
    add_node(cluster, "n", GB(4, 4));
    struct app *borrowers[3];
    for (int i = 0; i < 3; i++)
        borrowers[i] = start_job(cluster, "a", GB(1, 1), 0);
    struct app *owner = start_job(cluster, "b", GB(1, 1), 0);
    run_for(cluster, WARNING_MS);
    assert_int_equal(kill_preempted(cluster), 1);
    assert_true(owner->masters && borrowers[0]->masters && borrowers[1]->masters);
}

static void a_parents_maximum_is_freed_from_within(void **state)
{
    struct cluster *cluster = *state;
    struct queue_plan *plan = two_queues(50);
    plan->queues[1].maximum.percent = 50;
    queue_plan_add(plan, 1, "x")->capacity.percent = 50;
    queue_plan_add(plan, 1, "y")->capacity.percent = 50;
    set_queues(cluster, plan);
    add_node(cluster, "n", GB(80, 16));
    struct app *borrower = start_job(cluster, "x", GB(1, 1), 100);
    struct app *owner = start_job(cluster, "y", GB(1, 1), 100);
    run_for(cluster, WARNING_MS);
    assert_int_equal(kill_preempted(cluster), 4);
    assert_true(borrower->tasks == 4 && owner->tasks == 4);
}

static void a_parents_guarantee_is_regained_for_its_one_busy_child(void **state)
{
    struct cluster *cluster = *state;
    struct queue_plan *plan = two_queues(50);
    queue_plan_add(plan, 1, "busy")->capacity.percent = 25;
    queue_plan_add(plan, 1, "idle")->capacity.percent = 75;
    set_queues(cluster, plan);
    add_node(cluster, "n", GB(80, 8));
    start_job(cluster, "b", GB(1, 1), 100);
    struct app *owner = start_job(cluster, "busy", GB(1, 1), 100);
    run_for(cluster, WARNING_MS);
    kill_preempted(cluster);
    assert_int_equal(owner->tasks, 4);
}

static void appmasters_that_run_once_leave_other_queues_their_guarantees(void **state)
{
    struct cluster *cluster = *state;
    set_queues(cluster, two_queues(50));
    add_node(cluster, "n", GB(4, 8));
    struct app *apps[3];
    for (int i = 0; i < 3; i++)
        apps[i] = start_once(cluster, "a", GB(1, 1));
    assert_waits_for(apps[2], "hold 2048 MB and 0 vcores of the 2048 MB");
    assert_waits_for(apps[2], "root.a.capacity");
    assert_int_equal(start_job(cluster, "b", GB(1, 1), 1)->tasks, 1);
    finish_app(cluster, apps[0]);
    assert_int_equal(apps[2]->masters, 1);
}

static void appmasters_that_run_once_may_use_what_nobody_is_guaranteed(void **state)
{
    struct cluster *cluster = *state;
    struct queue_plan *plan = two_queues(50);
    plan->queues[1].capacity = (struct queue_amount){.size = GB(1, 1)};
    plan->queues[2].capacity = (struct queue_amount){.size = GB(5, 1)};
    set_queues(cluster, plan);
    add_node(cluster, "n", GB(8, 8));
    for (int i = 0; i < 3; i++)
        assert_int_equal(start_once(cluster, "a", GB(1, 1))->masters, i < 2);
    set_queues(cluster, two_queues(99));
    assert_int_equal(start_once(cluster, "b", GB(1, 1))->masters, 1);
}

static void one_that_runs_once_waits_while_another_can_finish(void **state)
{
    struct cluster *cluster = *state;
    limit_queue_a(cluster, 90);
    add_node(cluster, "n", GB(10, 8));
    struct app *other = start_job(cluster, "a", GB(1, 1), 1);
    struct app *once = start_once(cluster, "a", GB(5, 1));
    limit_queue_a(cluster, 60);
    ask(once, GB(5, 1), 1);
    assert_null(evicted(cluster));
    finish_app(cluster, other);
    assert_int_equal(once->tasks, 1);
}

static void a_deadlock_costs_a_restart_before_a_failure(void **state)
{
    struct cluster *cluster = *state;
    limit_queue_a(cluster, 90);
    add_node(cluster, "n", GB(10, 8));
    struct app *restartable = start_job(cluster, "a", GB(5, 1), 0);
    struct app *elder = start_once(cluster, "a", GB(5, 1));
    struct app *younger = start_once(cluster, "a", GB(5, 1));
    start_job(cluster, "b", GB(1, 1), 1);
    limit_queue_a(cluster, 70);
    ask(restartable, GB(5, 1), 1);
    ask(elder, GB(5, 1), 1);
    ask(younger, GB(5, 1), 1);
    assert_ptr_equal(evicted(cluster), restartable);

    limit_queue_a(cluster, 60);
    finish_app(cluster, restartable);
    assert_ptr_equal(evicted(cluster), younger);
    finish_app(cluster, younger);
    assert_int_equal(elder->tasks, 1);
}

static void one_that_no_longer_fits_fails_only_when_it_is_in_the_way(void **state)
{
    struct cluster *cluster = *state;
    limit_queue_a(cluster, 90);
    add_node(cluster, "n", GB(10, 8));
    struct app *once = start_once(cluster, "a", GB(5, 1));
    limit_queue_a(cluster, 50);
    ask(once, GB(5, 1), 1);
    assert_null(evicted(cluster));
    assert_waits_for(once, "root.a.maximum-capacity");
    start_job(cluster, "a", GB(1, 1), 0);
    assert_ptr_equal(evicted(cluster), once);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(the_youngest_tasks_are_warned_and_then_killed),
        cluster_test(a_warned_container_is_spared_when_its_room_is_not_needed),
        cluster_test(a_protected_queue_is_only_asked),
        cluster_test(victims_come_from_one_node_and_their_room_is_kept),
        cluster_test(appmasters_go_when_nothing_else_will_do),
        cluster_test(a_parents_maximum_is_freed_from_within),
        cluster_test(a_parents_guarantee_is_regained_for_its_one_busy_child),
        cluster_test(appmasters_that_run_once_leave_other_queues_their_guarantees),
        cluster_test(appmasters_that_run_once_may_use_what_nobody_is_guaranteed),
        cluster_test(one_that_runs_once_waits_while_another_can_finish),
        cluster_test(a_deadlock_costs_a_restart_before_a_failure),
        cluster_test(one_that_no_longer_fits_fails_only_when_it_is_in_the_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
