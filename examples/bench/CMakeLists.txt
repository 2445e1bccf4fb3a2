find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(WARNING "CLI11 was not found, so sptc-bench will not be built")
  return()
endif()
find_package(Threads REQUIRED)

# Free of Kokkos, so that the host compiler builds it and the tests can link it.
add_library(sptc_bench_inputs STATIC
  elements.cpp generators.cpp gmsh.cpp inputs.cpp mesh.cpp petsc_binary.cpp results.cpp
  stencil_inputs.cpp)
target_include_directories(sptc_bench_inputs PUBLIC . ${PROJECT_SOURCE_DIR}/src ${generated_headers})
sptc_set_warnings(sptc_bench_inputs)

add_executable(sptc-bench
  acoustic.cpp halo_command.cpp main.cpp matrix_commands.cpp spgemm.cpp spmm.cpp spmv.cpp
  stencil.cpp stencil_command.cpp sweep.cpp)
target_link_libraries(sptc-bench PRIVATE sptc_bench_inputs sptc::sptc CLI11::CLI11 Threads::Threads)
if(SPTC_WITH_CUDA)
  target_link_libraries(sptc-bench PRIVATE CUDA::cusparse)
  find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
  if(CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY)
    target_include_directories(sptc-bench SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
    target_link_libraries(sptc-bench PRIVATE ${CUDNN_LIBRARY})
    target_compile_definitions(sptc-bench PRIVATE SPTC_WITH_CUDNN)
  endif()
endif()
sptc_set_warnings(sptc-bench)
install(TARGETS sptc-bench)
