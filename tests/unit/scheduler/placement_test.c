/* Where containers go: preferences, labels, countable things, reservations and gangs. */
#include "tests/unit/scheduler/cluster.h"

#define NAMES(name) (&(struct strings){(char *[]){name}, 1})
#define NO_NAMES (&(struct strings){0})

static void tasks_spread_over_the_nodes(void **state)
{
    struct cluster *cluster = *state;
    struct sched_node *nodes[] = {add_node(cluster, "a", GB(8, 8)),
                                  add_node(cluster, "b", GB(8, 8)),
                                  add_node(cluster, "c", GB(8, 8))};
    ask(submit(cluster, .user = "a"), GB(1, 1), 6);
    run(cluster);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        assert_int_equal(sched_node_used(nodes[i]).vcores, 2);
}

static void a_preference_widens_from_node_to_rack_to_anywhere(void **state)
{
    struct cluster *cluster = *state;
    sched_node_describe(add_node(cluster, "far", GB(8, 8)), "two", NO_NAMES);
    sched_node_describe(add_node(cluster, "near", GB(1, 1)), "one", NO_NAMES);
    sched_node_describe(add_node(cluster, "data", GB(1, 1)), "one", NO_NAMES);
    struct app *app = submit(cluster, .user = "a");
    sched_app_ask(app->handle, 0, &(struct sched_ask){GB(1, 1), .nodes = NAMES("data")}, 4);
    run(cluster);
    assert_waits_for(app, "the nodes that it prefers are full");
    finish_task(cluster, app);
    assert_int_equal(cluster->container_count, 2);
    assert_string_equal(last_node(cluster), "data");

    struct app *other = submit(cluster, .user = "b");
    ask(other, GB(1, 1), 1);
    run(cluster);
    assert_int_equal(other->tasks, 1);

    run_for(cluster, LOCALITY_DELAY_MS);
    assert_string_equal(last_node(cluster), "near");
    run_for(cluster, LOCALITY_DELAY_MS);
    assert_string_equal(last_node(cluster), "far");
}

static void a_preference_for_an_unknown_node_costs_no_wait(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(1, 1));
    struct app *app = submit(cluster, .user = "a");
    sched_app_ask(app->handle, 0, &(struct sched_ask){GB(1, 1), .nodes = NAMES("gone")}, 1);
    run(cluster);
    assert_int_equal(app->tasks, 1);
}

static void a_label_confines_only_those_who_ask_for_it(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "plain", GB(2, 2));
    struct sched_node *fast = add_node(cluster, "fast", GB(2, 2));
    struct app *choosy = submit(cluster, .label = "ssd"), *easy = submit(cluster, .user = "b");
    ask(choosy, GB(1, 1), 1);
    run(cluster);
    assert_waits_for(choosy, "no node has that label");
    sched_node_describe(fast, NULL, NAMES("ssd"));
    run(cluster);
    assert_string_equal(last_node(cluster), "fast");
    ask(easy, GB(1, 1), 3);
    run(cluster);
    assert_int_equal(easy->tasks, 3);
}

static void each_gpu_has_one_holder(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "plain", GB(64, 64));
    add_node(cluster, "gpus", (struct resources){8192, 8, {5}});
    struct app *app = submit(cluster, .user = "a"), *greedy = submit(cluster, .user = "b");
    ask(app, (struct resources){1024, 1, {2}}, 3);
    ask(greedy, (struct resources){1024, 1, {6}}, 1);
    run(cluster);
    assert_waits_for(app, "4 of 5 gpu (yarn.nodemanager.resource-type.gpu)");
    assert_waits_for(greedy, "no node has more than 5 gpu");
    finish_task(cluster, app);
    assert_int_equal(cluster->containers[0].grant.units[0], 0x3);
    assert_int_equal(cluster->containers[1].grant.units[0], 0xc);
    assert_int_equal(cluster->containers[2].grant.units[0], 0x3);
}

/* The small tasks' owner returns nothing early, and has the better share whenever one ends. */
static void assert_large_request_gets_through(struct cluster *cluster)
{
    struct app *small = submit(cluster, .user = "a", .queue = "a");
    struct app *large = submit(cluster, .user = "b", .queue = "a", .master = GB(2, 1));
    run(cluster);
    ask(small, GB(1, 1), 400);
    run(cluster);
    ask(large, GB(6, 1), 1);
    run(cluster);
    for (int ended = 0; ended < 20 && !large->tasks; ended++)
        finish_task(cluster, small);
    assert_int_equal(large->tasks, 1);
}

static void small_requests_do_not_starve_a_large_one_of_a_node(void **state)
{
    struct cluster *cluster = *state;
    set_queues(cluster, two_queues(50));
    add_node(cluster, "n", GB(8, 64));
    assert_large_request_gets_through(cluster);
}

static void small_requests_do_not_starve_a_large_one_of_a_queue(void **state)
{
    struct cluster *cluster = *state;
    struct queue_plan *plan = two_queues(10);
    plan->queues[1].maximum.size = GB(8, 0);
    set_queues(cluster, plan);
    add_node(cluster, "n", GB(64, 64));
    assert_large_request_gets_through(cluster);
}

static void a_reservation_behind_an_endless_task_is_lifted(void **state)
{
    struct cluster *cluster = *state;
    struct sched_node *node = add_node(cluster, "n", GB(4, 4));
    struct app *service = submit(cluster, .user = "a"), *large = submit(cluster, .user = "b");
    ask(service, GB(1, 1), 1);
    run(cluster);
    ask(large, GB(4, 1), 1);
    run(cluster);
    assert_int_equal(sched_node_reserved(node).memory_mb, 4096);
    ask(service, GB(1, 1), 1);
    run_for(cluster, 50000);
    assert_waits_for(service, "reserved for a request that is ahead of it");
    run_for(cluster, 15000);
    assert_int_equal(service->tasks, 2);
}

static void gangs_start_whole_and_one_after_another(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "one", GB(8, 2));
    add_node(cluster, "two", GB(8, 2));
    struct app *single = submit(cluster, .user = "a");
    ask(single, GB(1, 1), 2);
    run(cluster);
    struct app *gangs[] = {submit(cluster, .user = "b"), submit(cluster, .user = "c"),
                           submit(cluster, .user = "d")};
    for (int i = 0; i < 3; i++)
        sched_app_ask(gangs[i]->handle, 0, &(struct sched_ask){GB(1, 1), 3 + i}, 3 + i);
    run(cluster);
    assert_int_equal(cluster->container_count, 2);
    assert_waits_for(gangs[2], "the whole cluster has room for 4");

    finish_task(cluster, single);
    assert_true(gangs[0]->tasks == 3 && gangs[1]->tasks == 0);
    finish_app(cluster, gangs[0]);
    assert_int_equal(gangs[1]->tasks, 0);
    finish_app(cluster, single);
    assert_int_equal(gangs[1]->tasks, 4);
}

static void more_shapes_than_bits_are_all_served(void **state)
{
    struct cluster *cluster = *state;
    add_node(cluster, "n", GB(4, 64));
    struct app *app = NULL;
    for (int i = 0; i < 200; i++) {
        if (i % 50 == 0)
            app = submit(cluster, .user = "a");
        struct resources size = {i % 3 ? 8192 + i : 1 + i / 3, 0};
        sched_app_ask(app->handle, i % 50, &(struct sched_ask){size}, 1);
    }
    run(cluster);
    assert_int_equal(cluster->container_count, 67);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(tasks_spread_over_the_nodes),
        cluster_test(a_preference_widens_from_node_to_rack_to_anywhere),
        cluster_test(a_preference_for_an_unknown_node_costs_no_wait),
        cluster_test(a_label_confines_only_those_who_ask_for_it),
        cluster_test(each_gpu_has_one_holder),
        cluster_test(small_requests_do_not_starve_a_large_one_of_a_node),
        cluster_test(small_requests_do_not_starve_a_large_one_of_a_queue),
        cluster_test(a_reservation_behind_an_endless_task_is_lifted),
        cluster_test(gangs_start_whole_and_one_after_another),
        cluster_test(more_shapes_than_bits_are_all_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
