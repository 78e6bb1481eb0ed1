add_library(runner STATIC runner.c)
target_link_libraries(runner PUBLIC driver)

# test_jobs(NAME SOURCE TEST): a job library, whose path TEST gets as the macro NAME.
function(test_jobs name source test)
  add_library(${name} MODULE ${source})
  add_dependencies(${test} ${name})
  target_compile_definitions(${test} PRIVATE ${name}="$<TARGET_FILE:${name}>")
endfunction()

bobbin_unit_test(model SOURCES model.c USES runner)
test_jobs(MODEL_JOBS model_jobs.c model_test)
test_jobs(PORTABLE_MODEL_JOBS model_jobs.c model_test)
target_compile_definitions(PORTABLE_MODEL_JOBS PRIVATE MR_PORTABLE)
