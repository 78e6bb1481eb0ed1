bobbin_library(job SOURCES spec.c USES base conf)
