bobbin_library(queues
  SOURCES access.c load.c plan.c settings.c values.c
  USES base conf m)
