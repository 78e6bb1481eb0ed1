/* job.h: one MapReduce job, from planning its splits to publishing its output. */
#pragma once

#include "appmaster/mapreduce/skew.h"
#include "appmaster/mapreduce/tasks.h"
#include "appmaster/session/session.h"
#include "http/listen.h"
#include "http/server.h"
#include "loop/workers.h"
#include "mapreduce/job/commit.h"
#include "mapreduce/job/splits.h"

enum job_phase {
    JOB_PREPARING,
    JOB_RUNNING,
    JOB_STOPPING, /* it has failed, and its containers are ending */
    JOB_ENDING,   /* its output is being published or removed */
};

struct job {
    struct event_base *loop;
    struct job_spec *spec;
    struct session *session;
    struct http_listener listener;
    struct workers *disk; /* a thread for what blocks on storage */

    enum job_phase phase;
    struct commit_claim claim;
    struct split_plan *plan;
    struct tasks *tasks;    /* NULL while it is preparing */
    struct runner *runners; /* a list */
    struct http_waiters map_watchers;
    struct timer *yield;

    char *status; /* the latest that a task set, or NULL */
    struct skew skew;
    char *failure;
    struct id_text failed_attempt; /* if one was the cause */
    bool has_shown_stderr;         /* of an attempt that is tried again */
    bool was_refused;              /* it failed before anything was touched */
};

void job_start(struct job *job);
/* Takes `why`. Only the first failure counts. */
void job_fail(struct job *job, char *why);
/* Acts on whatever has changed: asks for containers, or ends the job. Safe to repeat. */
void job_advance(struct job *job);
