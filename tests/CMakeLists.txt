find_package(GTest REQUIRED)
set(skipped 77)
set(known_leaks LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0)

add_library(sptc_test_data STATIC support/matrices.cpp support/reference.cpp)
target_include_directories(sptc_test_data PUBLIC . ${PROJECT_SOURCE_DIR}/src ${generated_headers})
target_link_libraries(sptc_test_data PUBLIC GTest::gtest GTest::gmock)
target_compile_definitions(sptc_test_data PUBLIC SPTC_SKIPPED=${skipped})
sptc_set_warnings(sptc_test_data)

function(sptc_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skipped} TIMEOUT 900
    ENVIRONMENT ${known_leaks})
endfunction()

find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
add_executable(sptc-library-tests
  multigrid/cycle_test.cpp
  multigrid/dense_inverse_test.cpp
  multigrid/levels.cpp
  multigrid/refusals_test.cpp
  multigrid/update_test.cpp
  io/matrix_market_test.cpp
  mma/emulator_test.cpp
  mma/instructions_test.cpp
  sparse/copies_test.cpp
  spgemm/handle_test.cpp
  spgemm/operands.cpp
  spgemm/paths_test.cpp
  spgemm/products_test.cpp
  spgemm/ranks_test.cpp
  spmm/accuracy_test.cpp
  product/spmm_chooser_test.cpp
  spmm/cached_test.cpp
  spmm/clustered_test.cpp
  spmm/formats_test.cpp
  spmm/reorder_test.cpp
  spmm/several.cpp
  spmv/accuracy_test.cpp
  product/spmv_chooser_test.cpp
  product/handle_test.cpp
  product/labels_test.cpp
  product/review_test.cpp
  product/sampling_test.cpp
  spmv/large_test.cpp
  spmv/scalar_formats_test.cpp
  spmv/shapes_test.cpp
  support/kokkos_main.cpp
  support/product.cpp
  version_test.cpp)
# Optimising Kokkos Kernels' products with several vectors would take minutes.
if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE STREQUAL "0")
  set_source_files_properties(product/handle_test.cpp product/review_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
sptc_add_kernels(sptc-library-tests mma/probe.cpp spmv/on_any_shape.cpp)
target_link_libraries(sptc-library-tests PRIVATE sptc_test_data sptc::sptc ZLIB::ZLIB LibLZMA::LibLZMA)
sptc_set_warnings(sptc-library-tests)

add_executable(sptc-stencil-tests
  halo/routes_test.cpp
  stencil/agreement_test.cpp
  stencil/cases.cpp
  stencil/chooser_test.cpp
  stencil/matrix_test.cpp
  stencil/numerics_test.cpp
  stencil/operator_test.cpp
  stencil/run.cpp
  stencil/warpgroup_test.cpp
  support/kokkos_main.cpp)
target_link_libraries(sptc-stencil-tests PRIVATE sptc_test_data sptc::sptc)
sptc_set_warnings(sptc-stencil-tests)

add_executable(sptc-sweep-tests support/kokkos_main.cpp sweeps/handle_test.cpp sweeps/sweeps_test.cpp)
target_link_libraries(sptc-sweep-tests PRIVATE sptc_test_data sptc::sptc)
sptc_set_warnings(sptc-sweep-tests)

add_executable(sptc-solver-tests krylov/solver_test.cpp krylov/update_chain_test.cpp
  multigrid/levels.cpp support/kokkos_main.cpp)
target_link_libraries(sptc-solver-tests PRIVATE sptc_test_data sptc::sptc)
sptc_set_warnings(sptc-solver-tests)

# The GPU's tests have their own entries, so that CTest shows them as skipped where they are.
set(gpu_tests "*gpu*:*Gpu*:Large.*:*CallersInstance")
foreach(part library stencil sweep solver)
  sptc_add_test(${part} sptc-${part}-tests --gtest_filter=-${gpu_tests})
  sptc_add_test(${part}-gpu sptc-${part}-tests --gtest_filter=${gpu_tests})
  set_tests_properties(${part}-gpu PROPERTIES RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")
endforeach()

set(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh)
sptc_add_test(installed ${programs} installed ${PROJECT_BINARY_DIR})

if(TARGET sptc-bench)
  add_executable(sptc-bench-tests bench/inputs_test.cpp fuzz/mutations_test.cpp fuzz/parsers.cpp)
  target_compile_definitions(sptc-bench-tests PRIVATE SPTC_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")
  target_link_libraries(sptc-bench-tests PRIVATE sptc_test_data sptc_bench_inputs sptc::sptc GTest::gtest_main)
  sptc_set_warnings(sptc-bench-tests)
  sptc_add_test(bench-inputs sptc-bench-tests)
  sptc_add_test(bench ${programs} bench ${PROJECT_BINARY_DIR})
  sptc_add_test(absurd-sizes ${programs} absurd_sizes ${PROJECT_BINARY_DIR})
endif()

include(docs/Samples.cmake)

find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  sptc_add_test(suite-outputs ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/petsc_suite/outputs_test.py)
  sptc_add_test(layers ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py src plugin)
endif()

# Lets Open MPI run more ranks than there are cores, and run in a container.
set(mpi_settings
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
  OPENBLAS_NUM_THREADS=1 ${known_leaks})

# What -malloc_dump prints.
set(unfreed_memory "[0-9]+ bytes .*[(][)] (at|line)")

# Adds a test for each number of ranks. The word LAUNCHER in the command stands for mpiexec.
function(sptc_add_mpi_test name counts)
  foreach(ranks IN LISTS counts)
    if(MPI_C_FOUND AND (PETSC_HAS_MPI OR NOT SPTC_ENABLE_PETSC))
      set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS})
    elseif(ranks GREATER 1)
      break()
    endif()
    string(REPLACE LAUNCHER "${launcher}" command "${ARGN}")
    sptc_add_test(${name}-${ranks} ${command})
    set_tests_properties(${name}-${ranks} PROPERTIES PROCESSORS ${ranks} ENVIRONMENT "${mpi_settings}")
    if(SPTC_WITH_CUDA AND name MATCHES "^trust")
      # They measure the GPU's free memory, and take all of it.
      set_tests_properties(${name}-${ranks} PROPERTIES RUN_SERIAL ON)
    endif()
    if(NOT name MATCHES "-errors$")
      set_tests_properties(${name}-${ranks} PROPERTIES FAIL_REGULAR_EXPRESSION "${unfreed_memory}")
    endif()
  endforeach()
endfunction()

if(SPTC_ENABLE_MPI)
  add_executable(sptc-halo-tests halo/exchange_test.cpp halo/main.cpp)
  target_link_libraries(sptc-halo-tests PRIVATE sptc_test_data sptc::halo)
  sptc_set_warnings(sptc-halo-tests)
  sptc_add_mpi_test(halo "1;2;3;4;8" LAUNCHER $<TARGET_FILE:sptc-halo-tests> --gtest_brief=1)
  sptc_add_mpi_test(wave "1;3;4" ${programs} wave ${PROJECT_BINARY_DIR} LAUNCHER)
  sptc_add_mpi_test(seismic "1;3;8" ${programs} seismic ${PROJECT_BINARY_DIR} LAUNCHER)
endif()

if(SPTC_ENABLE_PETSC)
  include(Plugin.cmake)
endif()
