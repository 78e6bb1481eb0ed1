bobbin_library(conf SOURCES conf.c keys.c site.c USES base)
