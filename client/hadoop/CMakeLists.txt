# The folder that `mr hadoop-home` prints.
set(home ${PROJECT_BINARY_DIR}/${BOBBIN_LIBEXEC}/hadoop)
file(MAKE_DIRECTORY ${home}/bin)
file(RELATIVE_PATH mr_from_home ${home}/bin ${PROJECT_BINARY_DIR}/bin/mr)
foreach(name hadoop hdfs mapred yarn)
  file(CREATE_LINK ${mr_from_home} ${home}/bin/${name} SYMBOLIC)
endforeach()
file(WRITE ${home}/share/hadoop/tools/lib/hadoop-streaming-${HADOOP_VERSION}.jar
  "Only this file's name matters: `hadoop jar` takes it to mean `mr streaming`.\n")
install(DIRECTORY ${home} DESTINATION ${BOBBIN_LIBEXEC})
