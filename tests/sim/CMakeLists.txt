add_executable(scheduler-simulator checks.c model.c scenario.c simulator.c world.c)
add_executable(scheduler-speed speed.c)
foreach(program scheduler-simulator scheduler-speed)
  target_link_libraries(${program} PRIVATE scheduler)
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tests)
endforeach()

add_test(NAME simulator-seeds-1-500 COMMAND scheduler-simulator 1 500)
add_test(NAME simulator-seeds-501-1000 COMMAND scheduler-simulator 501 1000)
# A review takes an AppMaster that runs once, and then grants its first task.
add_test(NAME simulator-seed-1556 COMMAND scheduler-simulator 1556 1556)
set_tests_properties(simulator-seeds-1-500 simulator-seeds-501-1000 simulator-seed-1556 PROPERTIES
  LABELS unit TIMEOUT 600)
