# The tests of the PETSc plugin.
add_library(sptc_petsc_test_support STATIC plugin/dense.cpp plugin/support.cpp)
target_link_libraries(sptc_petsc_test_support PUBLIC sptc_test_data sptc::petsc)
target_link_libraries(sptc_petsc_test_support PUBLIC ${CMAKE_DL_LIBS})
set(plugin_uses_gpu OFF)
if(SPTC_WITH_CUDA)
  set(plugin_uses_gpu ON)
  target_link_libraries(sptc_petsc_test_support PUBLIC CUDA::cudart)
  target_compile_definitions(sptc_petsc_test_support PUBLIC SPTC_TESTS_USE_GPU)
endif()
sptc_set_warnings(sptc_petsc_test_support)
set(settings --gtest_brief=1 -use_gpu_aware_mpi 0 -malloc_dump)
# Without a GPU, this runs all that keeps its copies of matrices and vectors up to date.
set(emulated -sptc_device emulated)

add_executable(sptc-trust-tests
  plugin/trust/check_test.cpp
  plugin/trust/main.cpp
  plugin/trust/matrix_pair.cpp
  plugin/trust/memory_test.cpp
  plugin/trust/sequences_test.cpp)
target_link_libraries(sptc-trust-tests PRIVATE sptc_petsc_test_support)
sptc_set_warnings(sptc-trust-tests)
sptc_add_mpi_test(trust "1;2;3" LAUNCHER $<TARGET_FILE:sptc-trust-tests> ${settings})
set(users ${CMAKE_CURRENT_SOURCE_DIR}/users.sh)
if(plugin_uses_gpu AND petsc_features MATCHES "CUDA")
  sptc_add_mpi_test(gpu_time 1 ${users} gpu_time ${PROJECT_BINARY_DIR})
  sptc_add_mpi_test(trust-own-stream "1;2" LAUNCHER $<TARGET_FILE:sptc-trust-tests> ${settings}
    -root_device_context_stream_type nonblocking)
elseif(NOT plugin_uses_gpu)
  sptc_add_mpi_test(trust-emulated "1;3" LAUNCHER $<TARGET_FILE:sptc-trust-tests> ${settings} ${emulated})
endif()

foreach(case c started_twice fortran petsc4py)
  sptc_add_mpi_test(${case} "1;2" ${users} ${case} ${PROJECT_BINARY_DIR} LAUNCHER)
endforeach()
foreach(case linked from_source another_petsc)
  sptc_add_mpi_test(${case} 1 ${users} ${case} ${PROJECT_BINARY_DIR} LAUNCHER)
endforeach()
set_tests_properties(from_source-1 PROPERTIES PROCESSORS 2)
if(PETSC_HAS_MPI)
  sptc_add_mpi_test(error_on_one_rank 2 ${users} error_on_one_rank ${PROJECT_BINARY_DIR} LAUNCHER)
endif()

# The rest compare with numbers worked out in fp64.
if(NOT PETSC_IS_REAL_FP64)
  return()
endif()
sptc_add_mpi_test(help_and_log 1 ${users} help_and_log ${PROJECT_BINARY_DIR})
sptc_add_mpi_test(summary "1;2" ${programs} summary ${PROJECT_BINARY_DIR} LAUNCHER)
add_executable(sptc-plugin-tests
  plugin/aij/changes_test.cpp
  plugin/aij/coloring_test.cpp
  plugin/aij/coo_test.cpp
  plugin/aij/dense_test.cpp
  plugin/aij/derived_test.cpp
  plugin/aij/guests_test.cpp
  plugin/aij/host_arrays_test.cpp
  plugin/aij/main.cpp
  plugin/aij/operations_test.cpp
  plugin/aij/preconditioners_test.cpp
  plugin/aij/products_test.cpp
  plugin/aij/replaced_factors_test.cpp
  plugin/aij/solvers_test.cpp
  plugin/aij/sparse_products_test.cpp
  plugin/aij/sweeps_test.cpp
  plugin/aij/type_options_test.cpp
  plugin/vec/bound_vectors_test.cpp
  plugin/vec/cache_test.cpp
  plugin/vec/kept_pointers_test.cpp
  plugin/vec/quasi_newton_test.cpp)
add_executable(sptc-grid-tests
  plugin/dmda/comparison.cpp
  plugin/dmda/insertion_test.cpp
  plugin/dmda/interpolation_test.cpp
  plugin/dmda/pattern_test.cpp
  plugin/stencil/changes_test.cpp
  plugin/stencil/grids.cpp
  plugin/stencil/main.cpp
  plugin/stencil/products_test.cpp
  plugin/stencil/solvers_test.cpp
  plugin/stencil/whole_matrix_test.cpp
  plugin/ts/steps_test.cpp
  plugin/ts/updates_test.cpp)
add_executable(sptc-multigrid-tests
  plugin/pc/cycle_test.cpp
  plugin/pc/errors_test.cpp
  plugin/pc/gamg.cpp
  plugin/pc/gamg_test.cpp
  plugin/pc/in_place_test.cpp
  plugin/pc/main.cpp
  plugin/pc/narrow_test.cpp
  plugin/pc/nested_test.cpp
  plugin/pc/problem.cpp
  plugin/pc/resident_test.cpp
  plugin/pc/shortage_test.cpp)
add_executable(sptc-krylov-tests
  plugin/ksp/columns_test.cpp
  plugin/ksp/gpus_test.cpp
  plugin/ksp/main.cpp
  plugin/ksp/methods_test.cpp
  plugin/ksp/runs.cpp
  plugin/ksp/teams_test.cpp
  plugin/pc/problem.cpp)
target_link_libraries(sptc-krylov-tests PRIVATE sptc_petsc_test_support)
sptc_set_warnings(sptc-krylov-tests)
add_library(sptc_failing_tool SHARED plugin/pc/failing_tool.cpp)
sptc_set_warnings(sptc_failing_tool)
target_link_libraries(sptc-multigrid-tests PRIVATE sptc_failing_tool)
# PETSc does not clear up after an error, so the tests of some are apart, and may leave memory.
set(errors "*.Refuses*:*.ABadOption*")
set(others --gtest_filter=-${errors}:KeptPointers.*:Shortage.*)
foreach(part plugin grid multigrid)
  target_link_libraries(sptc-${part}-tests PRIVATE sptc_petsc_test_support)
  sptc_set_warnings(sptc-${part}-tests)
  sptc_add_mpi_test(${part}-errors "1;2" LAUNCHER $<TARGET_FILE:sptc-${part}-tests> ${settings}
    --gtest_filter=${errors})
  if(NOT plugin_uses_gpu)
    sptc_add_mpi_test(${part}-emulated "1;2" LAUNCHER $<TARGET_FILE:sptc-${part}-tests> ${settings}
      ${others} ${emulated})
  endif()
endforeach()
sptc_add_mpi_test(plugin "1;2;3" LAUNCHER $<TARGET_FILE:sptc-plugin-tests> ${settings} ${others})
if(plugin_uses_gpu)
  # The others put everything on the GPU, whatever its size.
  sptc_add_mpi_test(plugin-by-size "1;2" LAUNCHER $<TARGET_FILE:sptc-plugin-tests> ${settings}
    --gtest_filter=Options.Auto*:HostArrays.*:TypeOption.*:Solves.* -sptc_device auto)
endif()
foreach(part Fbcgsr Ibcgs Composite)
  sptc_add_mpi_test(kept-pointers-${part} 2 LAUNCHER $<TARGET_FILE:sptc-plugin-tests> ${settings}
    --gtest_filter=KeptPointers.${part} -sptc_device $<IF:$<BOOL:${plugin_uses_gpu}>,gpu,emulated>)
endforeach()
set(spmv_folder ${PROJECT_SOURCE_DIR}/src/sptc/spmv)
file(GLOB spmv_methods CONFIGURE_DEPENDS RELATIVE ${spmv_folder} ${spmv_folder}/*/method.cpp)
list(TRANSFORM spmv_methods REPLACE "/.*" "")
list(PREPEND spmv_methods auto csr tune auto)
set(spmm_methods sliced csr tiles cached rows condensed matched)
foreach(method IN ZIP_LISTS spmv_methods spmm_methods)
  if(NOT method_1)
    set(method_1 ${method_0})
  endif()
  sptc_add_mpi_test(plugin-${method_0}-${method_1} 3 LAUNCHER $<TARGET_FILE:sptc-plugin-tests>
    ${settings} --gtest_filter=Products.*:Changes.*
    -mat_sptc_method ${method_0} -mat_sptc_spmm_method ${method_1})
endforeach()
sptc_add_mpi_test(plugin-loaded "1;2;3" ${programs} plugin ${PROJECT_BINARY_DIR} LAUNCHER)
sptc_add_mpi_test(multigrid "1;2;3" LAUNCHER $<TARGET_FILE:sptc-multigrid-tests> ${settings} ${others})
# Kokkos 3 knows only the second variable.
set(tool $<TARGET_FILE:sptc_failing_tool>)
sptc_add_mpi_test(multigrid-shortage "1;3" LAUNCHER ${CMAKE_COMMAND} -E env
  KOKKOS_TOOLS_LIBS=${tool} KOKKOS_PROFILE_LIBRARY=${tool} $<TARGET_FILE:sptc-multigrid-tests>
  ${settings} --gtest_filter=Shortage.* -sptc_device $<IF:$<BOOL:${plugin_uses_gpu}>,gpu,emulated>)
sptc_add_mpi_test(many "1;3" ${programs} many ${PROJECT_BINARY_DIR} LAUNCHER)
sptc_add_mpi_test(slepc "1;2" ${programs} slepc ${PROJECT_BINARY_DIR} LAUNCHER)
sptc_add_mpi_test(grid "1;2;3;4;8" LAUNCHER $<TARGET_FILE:sptc-grid-tests> ${settings} ${others})
sptc_add_mpi_test(grid-examples "1;2" ${programs} grid ${PROJECT_BINARY_DIR} LAUNCHER)
set(cached -sptc_device $<IF:$<BOOL:${plugin_uses_gpu}>,gpu,emulated>)
sptc_add_mpi_test(krylov "1;3" LAUNCHER $<TARGET_FILE:sptc-krylov-tests> ${settings}
  --gtest_filter=-Teams.* -sptc_device host)
sptc_add_mpi_test(krylov-cached "1;2" LAUNCHER $<TARGET_FILE:sptc-krylov-tests> ${settings}
  --gtest_filter=-Teams.* ${cached})
# One leader for all, and then two of them.
sptc_add_mpi_test(krylov-teams "2;3" LAUNCHER $<TARGET_FILE:sptc-krylov-tests> ${settings} ${cached}
  -sptc_ranks_per_leader 2 --gtest_filter=-DenseApplication.*)
