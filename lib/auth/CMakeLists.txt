bobbin_library(auth SOURCES claims.c secret.c USES base PkgConfig::crypto)
