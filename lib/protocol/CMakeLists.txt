bobbin_library(protocol
  SOURCES channel.c ids.c launch.c mailbox.c messages.c
  USES base loop auth http)
