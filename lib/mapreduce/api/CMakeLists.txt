bobbin_library(api SOURCES crash.c escape.c files.c library.c values.c
  USES base formats record sequence storage)
# The unwinder is small, and loading it as a library would slow every task's start.
target_link_options(api INTERFACE -static-libgcc)
