add_subdirectory(job)
add_subdirectory(engine)
