bobbin_library(record SOURCES bytes.c encoding.c print.c types.c USES base)
