bobbin_library(sort
  SOURCES checksum.c checksum_avx2.c map_file.c merge.c radix.c ring.c run.c sort.c tree.c
  USES base formats record Threads::Threads)
target_include_directories(sort PRIVATE ${xxhash_INCLUDE_DIRS})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(checksum_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
