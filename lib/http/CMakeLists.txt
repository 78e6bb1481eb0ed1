bobbin_library(http
  SOURCES client.c credentials.c deadline.c failure.c listen.c reply.c server.c
  USES base loop auth resolv)
