add_executable(satom-command arguments.c library.c lower.c main.c table.c)
target_link_libraries(satom-command PRIVATE satom::lower)
set_target_properties(satom-command PROPERTIES
  OUTPUT_NAME satom INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS satom-command)
