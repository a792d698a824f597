add_library(harness STATIC EXCLUDE_FROM_ALL
  harness/case.c harness/model.c harness/operands.c harness/scenarios.c harness/verify.c)
target_include_directories(harness PUBLIC .)
target_link_libraries(harness PUBLIC satom::headers m)
