bobbin_library(queues
  SOURCES access.c plan.c
  USES base)
