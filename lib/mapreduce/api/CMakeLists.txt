bobbin_library(api SOURCES crash.c escape.c library.c values.c USES base record)
# The unwinder is small, and loading it as a library would slow every task's start.
target_link_options(api INTERFACE -static-libgcc)
