# Warnings, and the compilation of tensor-core kernels for the emulator and the GPU.
set(SPTC_WITH_CUDA OFF)
if(Kokkos_ENABLE_CUDA)
  set(SPTC_WITH_CUDA ON)
  if(Kokkos_COMPILE_LANGUAGE STREQUAL "CUDA")
    message(FATAL_ERROR "This Kokkos was built with Kokkos_ENABLE_COMPILE_AS_CMAKE_LANGUAGE; "
      "sptc needs one built with nvcc_wrapper or Kokkos' compiler launcher")
  endif()
  # nvcc cannot compile the emulator's kernels. Kokkos' launcher hands it only what depends on
  # Kokkos; where nvcc_wrapper is the C++ compiler itself, this does the same.
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__CUDACC__ "" SPTC_CXX_IS_NVCC)
  if(SPTC_CXX_IS_NVCC)
    set(uses_kokkos $<IN_LIST:KOKKOS_DEPENDENCE,$<TARGET_PROPERTY:COMPILE_DEFINITIONS>>)
    add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:${uses_kokkos}>>:--host-only>)
  endif()
endif()
if(Kokkos_CXX_STANDARD GREATER CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD ${Kokkos_CXX_STANDARD})
endif()

if(SPTC_WITH_CUDA OR SPTC_COMPILE_GPU_KERNELS)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "The GPUs to compile kernels for")
  endif()
  set(CMAKE_CUDA_STANDARD ${CMAKE_CXX_STANDARD})
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

function(sptc_set_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wshadow>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
  if(SPTC_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
      $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings -Xcompiler=-Werror>)
  endif()
endfunction()

# Compiles kernel sources, written against mma/warp.hpp, into a target: always for the emulator,
# and for the GPU if there is a CUDA compiler. Neither compilation sees Kokkos.
function(sptc_add_kernels target)
  add_library(${target}_emulated OBJECT ${ARGN})
  set(parts ${target}_emulated)
  if(SPTC_WITH_CUDA OR SPTC_COMPILE_GPU_KERNELS)
    add_library(${target}_gpu OBJECT)
    foreach(source IN LISTS ARGN)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${source}.cu)
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
      target_sources(${target}_gpu PRIVATE ${wrapper})
    endforeach()
    target_compile_definitions(${target}_gpu PRIVATE SPTC_COMPILE_FOR_GPU)
    if(NOT SPTC_WITH_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
      # Nothing will run this code, so optimising it is a waste of time.
      target_compile_options(${target}_gpu PRIVATE --Ofast-compile=max)
    endif()
    list(APPEND parts ${target}_gpu)
  endif()
  foreach(part IN LISTS parts)
    target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    sptc_set_warnings(${part})
  endforeach()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_emulated>)
  if(SPTC_WITH_CUDA)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_gpu>)
    target_link_libraries(${target} PRIVATE CUDA::cudart)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
endfunction()
