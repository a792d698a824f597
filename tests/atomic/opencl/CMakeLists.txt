find_package(OpenCL)
if(OpenCL_FOUND)
  satom_add_program(opencl-run GROUPS tests SOURCES run.c program.c LIBRARIES OpenCL::OpenCL)
  satom_add_program(opencl-values GROUPS tests SOURCES values.c program.c
    LIBRARIES harness OpenCL::OpenCL)
endif()
