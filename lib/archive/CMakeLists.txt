bobbin_library(unpack SOURCES unpack.c USES base PkgConfig::archive)
bobbin_module(archive SOURCES unpack_module.c USES unpack)
