add_subdirectory(examples)

bobbin_program(mr FOLDER bin
  SOURCES main.c options.c output.c
          cluster/daemons.c cluster/layout.c cluster/link.c cluster/local.c cluster/welcome.c
          commands/application.c commands/cluster.c commands/conf.c commands/daemon.c
          commands/jar.c commands/logs.c commands/run.c commands/token.c
          commands/fs.c fs/change.c fs/copy.c fs/describe.c fs/pour.c fs/print.c fs/shell.c
          work/bundle.c work/compile.c work/follow.c work/interrupt.c work/log_stream.c
          work/summary.c work/work.c
  USES base conf driver http job loop machine protocol)
