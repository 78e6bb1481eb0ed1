/* routes.h: the calls that task processes make (work.h). */
#pragma once

#include "appmaster/mapreduce/job.h"

/* Serves on job->listener. */
struct http_server *routes_serve(struct job *job);
