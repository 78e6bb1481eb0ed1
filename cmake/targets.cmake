# The build tree has the shape of an installed one, so programs find each other the same way
# in both (lib/base/install.h).
set(BOBBIN_LIBEXEC libexec/bobbin)

# bobbin_library(NAME SOURCES file... USES target...): one folder's code.
function(bobbin_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_USES})

  # Linking the whole library against only what it declares proves that dependencies point one way.
  if(BOBBIN_WERROR AND NOT BOBBIN_SANITIZE)
    add_library(${name}-layering MODULE $<TARGET_OBJECTS:${name}>)
    target_link_libraries(${name}-layering PRIVATE ${ARG_USES})
    target_link_options(${name}-layering PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

# All that is installed, without the tests.
add_custom_target(product)

function(bobbin_place name folder)
  add_dependencies(product ${name})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
  install(TARGETS ${name} DESTINATION ${folder})
endfunction()

# bobbin_program(NAME SOURCES file... USES target... [FOLDER bin]): by default a helper in libexec.
function(bobbin_program name)
  cmake_parse_arguments(ARG "" "FOLDER" "SOURCES;USES" ${ARGN})
  if(NOT ARG_FOLDER)
    set(ARG_FOLDER ${BOBBIN_LIBEXEC})
  endif()
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
  bobbin_place(${name} ${ARG_FOLDER})
endfunction()

# bobbin_module(NAME SOURCES file... USES target...): NAME.so in libexec, loaded on first use.
function(bobbin_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name}-module MODULE ${ARG_SOURCES})
  target_link_libraries(${name}-module PRIVATE ${ARG_USES})
  set_target_properties(${name}-module PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  bobbin_place(${name}-module ${BOBBIN_LIBEXEC})
endfunction()

# bobbin_unit_test(NAME [SOURCES file...] USES target...): NAME_test.c, a cmocka program.
function(bobbin_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test ${name}_test.c ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} PkgConfig::cmocka)
  set_target_properties(${name}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tests)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()
