find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)

# In the folder of an SpMV method, launch*.cpp are kernels, host*.cpp and method.cpp need no Kokkos,
# and the other sources are Kokkos code.
set(here CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR})
file(GLOB spmv_kernels ${here} sptc/spmv/*/launch*.cpp)
file(GLOB spmv_plain ${here} sptc/spmv/*/host*.cpp sptc/spmv/*/method.cpp)
file(GLOB spmv_builders ${here} sptc/spmv/*/*.cpp)
list(REMOVE_ITEM spmv_builders ${spmv_kernels} ${spmv_plain})

# The sources that need no Kokkos stay with the host compiler.
add_library(sptc_plain OBJECT
  sptc/core/options.cpp
  sptc/core/report.cpp
  sptc/core/transfer.cpp
  sptc/grid/partition.cpp
  sptc/halo/message_buffers.cpp
  sptc/halo/packing.cpp
  sptc/halo/routes.cpp
  sptc/halo/side_stream.cpp
  sptc/io/byte_source.cpp
  sptc/io/matrix_market.cpp
  sptc/io/text_reader.cpp
  sptc/krylov/coroutine.cpp
  sptc/krylov/host.cpp
  sptc/krylov/update_chain.cpp
  sptc/mma/fibers.cpp
  sptc/multigrid/dense_inverse.cpp
  sptc/multigrid/one_pass.cpp
  sptc/multigrid/recurrence.cpp
  sptc/multigrid/report.cpp
  sptc/multigrid/shuffle.cpp
  sptc/product/definitions.cpp
  sptc/product/spmm_chooser.cpp
  sptc/product/spmv_chooser.cpp
  sptc/sparse/checksum.cpp
  sptc/sparse/csr_copy.cpp
  sptc/sparse/narrowing.cpp
  sptc/sparse/traffic.cpp
  sptc/spgemm/host.cpp
  sptc/spmm/balance.cpp
  sptc/spmm/tiles/heights.cpp
  ${spmv_plain}
  sptc/stencil/band/format.cpp
  sptc/stencil/checks.cpp
  sptc/stencil/chooser.cpp
  sptc/stencil/direct/blocking.cpp
  sptc/stencil/direct/host.cpp
  sptc/stencil/fusion.cpp
  sptc/stencil/march/tiling.cpp
  sptc/stencil/matrix/choice.cpp
  sptc/stencil/matrix/entries.cpp
  sptc/stencil/matrix/factors.cpp
  sptc/stencil/matrix/groups.cpp
  sptc/stencil/matrix/host.cpp
  sptc/stencil/matrix/host_table.cpp
  sptc/stencil/matrix/listed_product.cpp
  sptc/stencil/matrix/piecewise.cpp
  sptc/stencil/matrix/product.cpp
  sptc/stencil/matrix/row_list.cpp
  sptc/stencil/matrix/table.cpp
  sptc/stencil/passes.cpp
  sptc/stencil/patches.cpp
  sptc/stencil/sequence.cpp
  sptc/stencil/state.cpp
  sptc/stencil/steps.cpp
  sptc/stencil/task.cpp
  sptc/stencil/terms.cpp
  sptc/stencil/stencil_data.cpp
  sptc/stencil/warpgroup/costs.cpp
  sptc/stencil/warpgroup/format.cpp
  sptc/stencil/warpgroup/marches.cpp
  sptc/stencil/warpgroup/tiles.cpp
  sptc/sweeps/host.cpp)
if(SPTC_WITH_CUDA)
  target_compile_definitions(sptc_plain PRIVATE SPTC_WITH_CUDA)
  target_link_libraries(sptc_plain PRIVATE CUDA::cudart)
endif()
set(plain_libraries ZLIB::ZLIB LibLZMA::LibLZMA Boost::context Threads::Threads)
target_link_libraries(sptc_plain PRIVATE ${plain_libraries})
target_include_directories(sptc_plain PRIVATE .)
sptc_set_warnings(sptc_plain)

# A static Kokkos must not be spread over several shared libraries.
set(SPTC_LIBRARY_KIND SHARED)
if(TARGET Kokkos::kokkoscore)
  get_target_property(kokkos_kind Kokkos::kokkoscore TYPE)
  string(REPLACE _LIBRARY "" SPTC_LIBRARY_KIND ${kokkos_kind})
endif()
set(SPTC_LIBRARY_KIND ${SPTC_LIBRARY_KIND} PARENT_SCOPE)

add_library(sptc ${SPTC_LIBRARY_KIND}
  $<TARGET_OBJECTS:sptc_plain>
  sptc/core/kernel_label.cpp
  sptc/core/pool.cpp
  sptc/core/pooled_patterns.cpp
  sptc/core/sort.cpp
  sptc/halo/row_copies.cpp
  sptc/krylov/bcgs.cpp
  sptc/krylov/cg.cpp
  sptc/krylov/gmres.cpp
  sptc/krylov/iteration.cpp
  sptc/krylov/lockstep.cpp
  sptc/krylov/replay.cpp
  sptc/krylov/stationary.cpp
  sptc/krylov/vectors.cpp
  sptc/multigrid.cpp
  sptc/multigrid/aggregation.cpp
  sptc/multigrid/arithmetic.cpp
  sptc/multigrid/block_matrix.cpp
  sptc/multigrid/checks.cpp
  sptc/multigrid/cycle.cpp
  sptc/multigrid/dense_copies.cpp
  sptc/multigrid/diagonal.cpp
  sptc/multigrid/estimates.cpp
  sptc/multigrid/graph.cpp
  sptc/multigrid/hierarchy.cpp
  sptc/multigrid/independent_set.cpp
  sptc/multigrid/levels.cpp
  sptc/multigrid/plain_rows.cpp
  sptc/multigrid/prolongator.cpp
  sptc/multigrid/smoother.cpp
  sptc/multigrid/values.cpp
  sptc/multigrid/vectors.cpp
  sptc/multigrid/work_matrix.cpp
  sptc/product/handle_state.cpp
  sptc/product/methods.cpp
  sptc/product/plan.cpp
  sptc/product/spgemm_state.cpp
  sptc/product/sweep_state.cpp
  sptc/sparse/columns.cpp
  sptc/sparse/coo_sums.cpp
  sptc/sparse/oriented.cpp
  sptc/sparse/pattern_hash.cpp
  sptc/sparse/rank_rows.cpp
  sptc/sparse/ranks.cpp
  sptc/sparse/source.cpp
  sptc/sparse/kronecker.cpp
  sptc/sparse/transpose.cpp
  sptc/solver.cpp
  sptc/spgemm.cpp
  sptc/spgemm/chain.cpp
  sptc/spgemm/product.cpp
  sptc/spgemm/sorted_copy.cpp
  sptc/spgemm/triple_product.cpp
  sptc/spmm/cached/cached.cpp
  sptc/spmm/clustered/clustered.cpp
  sptc/spmm/condensed/condensed.cpp
  sptc/spmm/matched/matched.cpp
  sptc/spmm/panels.cpp
  sptc/spmm/rows/rows.cpp
  sptc/spmm/sample.cpp
  sptc/spmm/schedule.cpp
  sptc/spmm/staging.cpp
  sptc/spmm/tiles/tiles.cpp
  sptc/spmm/windows/condensing.cpp
  sptc/spmm/windows/reorder.cpp
  sptc/spmm/windows/row_graph.cpp
  sptc/spmm/windows/values.cpp
  sptc/spmm/windows/window_format.cpp
  sptc/spmv.cpp
  ${spmv_builders}
  sptc/stencil/matrix/expansion.cpp
  sptc/sweeps/block_diagonal.cpp
  sptc/sweeps/factors.cpp
  sptc/sweeps/fill.cpp
  sptc/sweeps/grid.cpp
  sptc/sweeps/nodes.cpp
  sptc/sweeps/relaxation.cpp
  sptc/sweeps/schedule.cpp
  sptc/sweeps/slices.cpp
  sptc/sweeps/sweep.cpp
  sptc/sweeps/values.cpp)
add_library(sptc::sptc ALIAS sptc)
sptc_add_kernels(sptc
  sptc/halo/launch.cpp
  sptc/krylov/launch.cpp
  sptc/krylov/launch_chain.cpp
  sptc/spgemm/launch_numeric.cpp
  sptc/spgemm/launch_symbolic.cpp
  sptc/spmm/cached/launch.cpp
  sptc/spmm/clustered/launch_matching.cpp
  sptc/spmm/condensed/launch.cpp
  sptc/spmm/launch_pieces.cpp
  sptc/spmm/matched/launch.cpp
  sptc/spmm/rows/launch.cpp
  sptc/spmm/tiles/launch.cpp
  sptc/spmm/windows/launch.cpp
  ${spmv_kernels}
  sptc/stencil/band/launch.cpp
  sptc/stencil/band/launch_resident.cpp
  sptc/stencil/direct/launch.cpp
  sptc/stencil/direct/launch_marching.cpp
  sptc/stencil/direct/launch_pipelined.cpp
  sptc/stencil/direct/launch_skewed.cpp
  sptc/stencil/matrix/launch.cpp
  sptc/sweeps/launch.cpp
  sptc/sweeps/launch_pencils.cpp
  HOPPER sptc/spmm/clustered/launch.cpp sptc/stencil/warpgroup/launch.cpp)
target_link_libraries(sptc PUBLIC sptc::kokkos PRIVATE ${plain_libraries})
target_include_directories(sptc PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${generated_headers}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sptc PUBLIC cxx_std_17)
set_target_properties(sptc PROPERTIES UNITY_BUILD_CODE_AFTER_INCLUDE "#undef SPTC_INSTANTIATE"
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
sptc_set_warnings(sptc)

install(TARGETS sptc EXPORT sptcTargets)

if(SPTC_ENABLE_MPI)
  add_library(sptc_halo ${SPTC_LIBRARY_KIND} sptc/halo/cartesian.cpp sptc/halo.cpp)
  add_library(sptc::halo ALIAS sptc_halo)
  target_link_libraries(sptc_halo PUBLIC sptc::sptc MPI::MPI_C PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(sptc_halo PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(sptc_halo PROPERTIES EXPORT_NAME halo
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  sptc_set_warnings(sptc_halo)
  install(TARGETS sptc_halo EXPORT sptcHaloTargets)
endif()

install(FILES ${generated_headers}/sptc/version.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/sptc)
# The public headers are those at the top; the others come along for their templates.
install(DIRECTORY sptc DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
  FILES_MATCHING PATTERN *.hpp REGEX "/(mma|spmv|spmm|band|direct|march|warpgroup|matrix|halo)$" EXCLUDE)
