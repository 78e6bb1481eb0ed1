bobbin_library(sort
  SOURCES map_file.c merge.c ring.c run.c sort.c tree.c
  USES base formats record Threads::Threads)
target_include_directories(sort PRIVATE ${xxhash_INCLUDE_DIRS})
