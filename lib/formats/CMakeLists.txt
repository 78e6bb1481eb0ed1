bobbin_library(formats
  SOURCES block_codec.c input.c output.c signature.c source.c
  USES base conf storage)
