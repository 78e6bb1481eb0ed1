bobbin_library(job SOURCES counters.c spec.c USES base conf)
