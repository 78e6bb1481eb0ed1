bobbin_library(engine
  SOURCES budget.c combiner.c context.c fetcher.c fold.c groups.c key_table.c map.c mapping.c
          outputs.c partition.c record_output.c reduce.c sequence_feed.c shuffle.c status.c
  USES api base conf formats job record sequence sort storage transfer Threads::Threads)
target_include_directories(engine PRIVATE ${xxhash_INCLUDE_DIRS})
