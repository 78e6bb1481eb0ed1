# Each becomes the target PkgConfig::NAME. `dev` lists the Debian packages that hold them.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(cgroup REQUIRED IMPORTED_TARGET libcgroup)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(event REQUIRED IMPORTED_TARGET libevent_core libevent_extra)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(BUILD_TESTING)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
endif()
