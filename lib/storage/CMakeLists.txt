bobbin_library(storage
  SOURCES listing.c local.c local_file.c location.c pattern.c uri.c
  USES base conf Threads::Threads)
