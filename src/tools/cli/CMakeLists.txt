add_executable(satom-command arguments.c devices.c library.c lower.c main.c selftest.c table.c)
target_link_libraries(satom-command PRIVATE satom::lower selftest)
set_target_properties(satom-command PROPERTIES OUTPUT_NAME satom)
satom_install_command(satom-command)
