bobbin_library(machine SOURCES machine.c own_cgroup.c USES base)
