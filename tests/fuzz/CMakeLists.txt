# bobbin_fuzzer(NAME [SOURCES file...] USES target... [MODULES name...]): NAME_fuzz.c, which
# `./dev fuzz NAME` runs, starting from any files in seeds/NAME. Other builds only compile it, so
# that it cannot rot.
function(bobbin_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;MODULES" ${ARGN})
  if(BOBBIN_FUZZ)
    add_executable(${name}_fuzz ${name}_fuzz.c fuzz.c ${ARG_SOURCES})
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name}_fuzz PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/fuzz)
  else()
    add_library(${name}_fuzz OBJECT ${name}_fuzz.c fuzz.c)
  endif()
  target_link_libraries(${name}_fuzz PRIVATE base ${ARG_USES})
  foreach(module IN LISTS ARG_MODULES)
    add_dependencies(${name}_fuzz ${module}-module)
  endforeach()
endfunction()

set(codecs codec-bzip2 codec-deflate codec-lz4 codec-snappy codec-zstd)
bobbin_fuzzer(input USES formats MODULES ${codecs})
bobbin_fuzzer(requests USES auth job protocol storage)
bobbin_fuzzer(runs USES sort MODULES ${codecs})
bobbin_fuzzer(sequence USES sequence MODULES ${codecs})
bobbin_fuzzer(settings USES conf MODULES conf-xml)
bobbin_fuzzer(key_fields USES streaming)
bobbin_fuzzer(streaming_command USES streaming)
bobbin_fuzzer(streaming_output USES streaming)
