bobbin_library(loop
  SOURCES daemon.c loop.c workers.c
  USES base conf PkgConfig::event Threads::Threads)
