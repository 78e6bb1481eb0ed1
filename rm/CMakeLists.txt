add_subdirectory(scheduler)

bobbin_program(mr-resourcemanager
  SOURCES app.c container.c database.c groups.c journal.c kinds.c main.c master.c node.c
          node_set.c queues.c rest_apps.c rest_cluster.c rest_lists.c rest_scheduler.c routes.c
          sizes.c store.c submission.c submit.c token_socket.c uploads.c view.c watch.c
  USES auth base conf http loop protocol queues scheduler PkgConfig::sqlite)

# Under load, glibc's malloc takes a third of its time. ASan brings an allocator of its own.
if(NOT BOBBIN_SANITIZE)
  target_link_libraries(mr-resourcemanager PRIVATE ${MIMALLOC_LIBRARY})
endif()
