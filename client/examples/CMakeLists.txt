bobbin_module(examples SOURCES sort.c wordcount.c)
