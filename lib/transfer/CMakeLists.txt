bobbin_library(transfer SOURCES transfer.c USES base)
bobbin_module(curl SOURCES curl_session.c USES base PkgConfig::curl Threads::Threads)
