# The Python package. pip builds it through pyproject.toml; `make test` builds it here, from the
# objects that it has, and lays it out under python/ in the build folder.

if(SATOM_PYTHON)
  set(Python_EXECUTABLE ${SATOM_PYTHON})
endif()
include(CheckLanguage)
check_language(CXX)
find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND OR NOT CMAKE_CXX_COMPILER)
  set(lack "satom: the Python package needs Python's headers and C++ (Debian: python3-dev, g++).")
  if(SKBUILD)
    message(FATAL_ERROR ${lack})
  endif()
  message(NOTICE ${lack} " It is left out.")
  return()
endif()

enable_language(CXX)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# Only `make wheel` asks for the stable ABI.
nanobind_add_module(satom-native STABLE_ABI NB_DOMAIN satom NB_SUPPRESS_WARNINGS ${sources})
# As one unit, since each would pay for all of nanobind.
set_target_properties(satom-native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  EXCLUDE_FROM_ALL ON OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(satom-native PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(satom-native PRIVATE satom::satom-static satom::lower-static)
# This copy of libsatom must not mix with another that the process loads. Nor may it be unloaded
# from under its threads.
target_link_options(satom-native PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)

# Never built. It lists each file in compile_commands.json, for editors and clang-tidy.
add_library(satom-native-files OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(satom-native-files PRIVATE nanobind-static satom::headers)

set(into_package COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS satom-native DESTINATION satom ${into_package})
install(DIRECTORY satom DESTINATION . ${into_package} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION satom ${into_package})

add_custom_target(python-package
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/python
  COMMAND ${CMAKE_COMMAND} -DCMAKE_INSTALL_PREFIX=${PROJECT_BINARY_DIR}/python
    -DCMAKE_INSTALL_COMPONENT=python -P ${CMAKE_CURRENT_BINARY_DIR}/cmake_install.cmake
  DEPENDS satom-native VERBATIM)
if(NOT SKBUILD)
  add_dependencies(tests python-package)
  add_dependencies(benchmarks python-package)
endif()
