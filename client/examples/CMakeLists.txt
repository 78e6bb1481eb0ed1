bobbin_module(examples
  SOURCES distinct.c five.c grep.c join.c pairs.c salted.c sort.c wordcount.c
  USES PkgConfig::pcre2)
