# `mr` compiles users' jobs against PREFIX/include, in a build tree as in an installed one.
foreach(header abi.h files.h job.h plan.h scan.h text.h value.h)
  configure_file(mr/${header} ${PROJECT_BINARY_DIR}/include/mr/${header} COPYONLY)
  install(FILES mr/${header} DESTINATION include/mr)
endforeach()
