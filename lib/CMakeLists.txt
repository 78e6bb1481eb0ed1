# In dependency order: a folder uses only those above it.
add_subdirectory(base)
add_subdirectory(conf)
add_subdirectory(transfer)
add_subdirectory(storage)
add_subdirectory(formats)
add_subdirectory(mapreduce)
