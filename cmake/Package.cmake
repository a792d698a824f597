# What `cmake --install` puts in a prefix. Every path in it is relative, so the prefix can be moved.

include(CMakePackageConfigHelpers)

set(SATOM_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/satom)

# satom_install_pkg_config(<name> <description> <linker flags> <more for a static link>)
function(satom_install_pkg_config name description libs private_libs)
  file(RELATIVE_PATH to_includedir
    "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Archives a shared library's objects. An archive ignores visibility, so they are first merged into
# one object, in which the hidden symbols can be made local. Its copies of C++'s inline functions
# then leave their groups, or the linker would discard them for the program's.
function(satom_add_static_twin library)
  set(merged ${CMAKE_CURRENT_BINARY_DIR}/${library}.o)
  add_custom_command(OUTPUT ${merged}
    COMMAND ${CMAKE_LINKER} -r -o ${merged} $<TARGET_OBJECTS:${library}>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --remove-section=.group ${merged}
    DEPENDS ${library} COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${library}-static STATIC ${merged})
  set_target_properties(${library}-static PROPERTIES OUTPUT_NAME ${library} LINKER_LANGUAGE C)
  # objcopy and .incbin both need machine code.
  set_target_properties(${library} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(${library} PRIVATE -fno-lto)
endfunction()

# satom_package_library(<shared library> AS <name> DESCRIPTION <text>
#   [USES <another such library>] [NEEDS <linker flag>...])
# Gives satom::<name> and satom::<name>-static, which hold whatever sources the library gets, and
# installs both. NEEDS is what a static link must add.
function(satom_package_library library)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "AS;DESCRIPTION;USES" "NEEDS")
  satom_add_static_twin(${library})
  add_library(satom::${arg_AS} ALIAS ${library})
  add_library(satom::${arg_AS}-static ALIAS ${library}-static)
  target_link_libraries(${library} PUBLIC satom::headers)
  target_link_libraries(${library}-static INTERFACE satom::headers ${arg_NEEDS})
  set(libs "-L\${libdir} -l${library}")
  if(arg_USES)
    target_link_libraries(${library} PUBLIC ${arg_USES})
    target_link_libraries(${library}-static INTERFACE ${arg_USES}-static)
    set_property(TARGET ${library} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    string(APPEND libs " -l${arg_USES}")
  endif()
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${arg_AS}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  set_target_properties(${library}-static PROPERTIES EXPORT_NAME ${arg_AS}-static)
  install(TARGETS ${library} ${library}-static EXPORT satom)
  list(JOIN arg_NEEDS " " needs)
  satom_install_pkg_config(${library} "${arg_DESCRIPTION}" "${libs}" "${needs}")
endfunction()

# satom_install_command(<target> [<another folder of shared libraries>...])
function(satom_install_command command)
  file(RELATIVE_PATH to_libdir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET ${command} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_libdir}" ${ARGN})
  install(TARGETS ${command})
endfunction()

install(DIRECTORY include/satom TYPE INCLUDE)
set_target_properties(satom-headers PROPERTIES EXPORT_NAME headers)
install(TARGETS satom-headers EXPORT satom)
satom_install_pkg_config(satom-headers "Scoped, ordered atomics for GPU and CPU" "" "")

install(EXPORT satom NAMESPACE satom:: FILE satomConfig.cmake DESTINATION ${SATOM_PACKAGE_DIR})
write_basic_package_version_file(satomConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/satomConfigVersion.cmake DESTINATION ${SATOM_PACKAGE_DIR})
install(FILES LICENSE TYPE DOC)

# Where ASDF looks.
install(DIRECTORY bindings/lisp/ DESTINATION ${CMAKE_INSTALL_DATADIR}/common-lisp/source/satom
  FILES_MATCHING PATTERN *.asd PATTERN *.lisp)

install(DIRECTORY bindings/julia/ DESTINATION ${CMAKE_INSTALL_DATADIR}/julia/Satom
  FILES_MATCHING PATTERN Project.toml PATTERN *.jl)
