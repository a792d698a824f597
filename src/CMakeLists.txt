option(SATOM_COMMANDS "Build the commands satom and satom-legalize" ${PROJECT_IS_TOP_LEVEL})

add_subdirectory(lower)
add_subdirectory(runtime)

if(SATOM_COMMANDS)
  add_subdirectory(legalize)
  add_subdirectory(selftest)
  add_subdirectory(cli)
endif()
