cmake_minimum_required(VERSION 3.18)
project(Bobbin VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(BOBBIN_WERROR "Treat warnings as errors" OFF)
option(BOBBIN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(CTest)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)
include(cmake/targets.cmake)

add_subdirectory(lib)
add_subdirectory(client/examples)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
