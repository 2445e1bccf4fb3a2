find_package(Threads REQUIRED)
add_library(sptc_petsc SHARED
  aij/aijsptc.cpp
  aij/block_arrays.cpp
  aij/block_product.cpp
  aij/blocks.cpp
  aij/check.cpp
  aij/coloring.cpp
  aij/coo.cpp
  aij/coo_list.cpp
  aij/dense/loan.cpp
  aij/dense/multiply.cpp
  aij/dense/products.cpp
  aij/derived.cpp
  aij/family.cpp
  aij/ghost_rows.cpp
  aij/halo.cpp
  aij/hooks.cpp
  aij/host_arrays.cpp
  aij/insertion.cpp
  aij/operator.cpp
  aij/parallel_product.cpp
  aij/resident.cpp
  aij/resident_requests.cpp
  aij/solves.cpp
  aij/sparse/factor.cpp
  aij/sparse/products.cpp
  aij/sparse/result.cpp
  aij/sweeps/factors.cpp
  aij/sweeps/pivots.cpp
  aij/sweeps/placement.cpp
  aij/sweeps/rows.cpp
  aij/sweeps/sor.cpp
  aij/type_options.cpp
  counts.cpp
  dmda/dmda.cpp
  dmda/interpolation.cpp
  dmda/pattern.cpp
  dmda/row_lengths.cpp
  dmda/subdomain.cpp
  dmda/writer.cpp
  ksp/block_solve.cpp
  ksp/dense_solve.cpp
  ksp/equations.cpp
  ksp/progress.cpp
  ksp/settings.cpp
  ksp/solve.cpp
  ksp/spectrum.cpp
  ksp/takeover.cpp
  ksp/venue.cpp
  pc/block_cycle.cpp
  pc/coarse_inverse.cpp
  pc/columns.cpp
  pc/dense_application.cpp
  pc/fused_cycle.cpp
  pc/gamg/by_leaders.cpp
  pc/gamg/level.cpp
  pc/gamg/set_up.cpp
  pc/gamg/settings.cpp
  pc/gamg/spectrum.cpp
  pc/hierarchy.cpp
  pc/jacobi.cpp
  pc/block_jacobi.cpp
  pc/point_blocks.cpp
  pc/level_product.cpp
  pc/level_smoother.cpp
  pc/narrow_solve.cpp
  pc/null_spaces.cpp
  pc/one_pass.cpp
  pc/pcsptc.cpp
  pc/placement.cpp
  pc/polynomial.cpp
  pc/set_up.cpp
  pc/several_products.cpp
  pc/smoother_probe.cpp
  pc/stand_in.cpp
  pc/stand_in_blocks.cpp
  pc/stand_in_cycle.cpp
  pc/takeover.cpp
  pc/vectors.cpp
  petsc/cuda_kokkos.cpp
  petsc/gpus.cpp
  petsc/identity.cpp
  petsc/mpi_ranks.cpp
  petsc/options.cpp
  petsc/solver_options.cpp
  petsc/spaces.cpp
  register.cpp
  report/events.cpp
  report/narrowing.cpp
  report/summary.cpp
  report/tracked.cpp
  stencil/algebra.cpp
  stencil/assembled.cpp
  stencil/assembly.cpp
  stencil/block_edits.cpp
  stencil/block_format.cpp
  stencil/conversion.cpp
  stencil/delegated.cpp
  stencil/exchange.cpp
  stencil/grid.cpp
  stencil/interpolation.cpp
  stencil/matrix.cpp
  stencil/products.cpp
  stencil/recognition.cpp
  stencil/rows.cpp
  stencil/stencilsptc.cpp
  stencil/sweeps.cpp
  team/matrices.cpp
  team/numbering.cpp
  team/rows.cpp
  team/team.cpp
  team/vectors.cpp
  ts/limits.cpp
  ts/scheme.cpp
  ts/stepper.cpp
  ts/tssptc.cpp
  ts/updates.cpp
  vec/algebra.cpp
  vec/arrays.cpp
  vec/cache.cpp
  vec/conversions.cpp
  vec/deferral.cpp
  vec/kept_pointers.cpp)
add_library(sptc::petsc ALIAS sptc_petsc)
# PETSc comes first, since the prefix of Kokkos may hold another.
target_link_libraries(sptc_petsc
  PUBLIC $<BUILD_INTERFACE:sptc_petsc_dependencies>
  PRIVATE $<BUILD_INTERFACE:sptc::sptc> $<BUILD_INTERFACE:Boost::headers> Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(sptc_petsc PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${generated_headers}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Kokkos calls back into the plugin at its end, which may come after PETSc has closed its plugins.
target_link_options(sptc_petsc PRIVATE LINKER:-z,nodelete)
# Its hooks lie in every product and solve, so their calls to each other are direct.
target_link_options(sptc_petsc PRIVATE LINKER:-Bsymbolic-functions)
if(SPTC_LIBRARY_KIND STREQUAL STATIC)
  target_link_options(sptc_petsc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/private_kokkos.map)
endif()
# No version in the file's name: PETSc derives the name of the entry point from it.
set_target_properties(sptc_petsc PROPERTIES EXPORT_NAME petsc)
sptc_set_warnings(sptc_petsc)

install(TARGETS sptc_petsc EXPORT sptcPetscTargets)
install(FILES petscsptc.h TYPE INCLUDE)
