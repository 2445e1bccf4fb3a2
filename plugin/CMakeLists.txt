add_library(sptc_petsc SHARED
  aijsptc.cpp
  arrays.cpp
  block_product.cpp
  check.cpp
  cusparse_factors.cpp
  cusparse_faults.cpp
  dense/ghost_rows.cpp
  dense/loan.cpp
  dense/multiply.cpp
  dense/products.cpp
  densecuda_faults.cpp
  derived.cpp
  events.cpp
  factors.cpp
  fences.cpp
  host_arrays.cpp
  host_products.cpp
  host_vectors.cpp
  identity.cpp
  inherited.cpp
  kokkos_factors.cpp
  kokkos_faults.cpp
  mixed_vectors.cpp
  multigrid/arithmetic.cpp
  multigrid/coarse_inverse.cpp
  multigrid/cycle.cpp
  multigrid/hierarchy.cpp
  multigrid/level_product.cpp
  multigrid/one_pass.cpp
  multigrid/probe.cpp
  multigrid/set_up.cpp
  multigrid/smoother.cpp
  narrowing.cpp
  operator.cpp
  options.cpp
  orderings.cpp
  pc_options.cpp
  pcsptc.cpp
  redistribution.cpp
  register.cpp
  replaced_factors.cpp
  restarts.cpp
  spaces.cpp
  staging.cpp
  stencil/algebra.cpp
  stencil/assembled.cpp
  stencil/assembly.cpp
  stencil/delegated.cpp
  stencil/exchange.cpp
  stencil/grid.cpp
  stencil/interpolation.cpp
  stencil/matrix.cpp
  stencil/products.cpp
  stencil/recognition.cpp
  stencil/stencilsptc.cpp
  summary.cpp
  ts/limits.cpp
  ts/stepper.cpp
  ts/tssptc.cpp
  type_names.cpp)
add_library(sptc::petsc ALIAS sptc_petsc)
# PETSc comes first, since the prefix of Kokkos may hold another.
target_link_libraries(sptc_petsc PRIVATE
  sptc_petsc_dependencies $<BUILD_INTERFACE:sptc::sptc> ${CMAKE_DL_LIBS})
target_include_directories(sptc_petsc PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Kokkos calls back into the plugin at its end, which may come after PETSc has closed its plugins.
target_link_options(sptc_petsc PRIVATE LINKER:-z,nodelete)
# No version in the file's name: PETSc derives the name of the entry point from it.
set_target_properties(sptc_petsc PROPERTIES EXPORT_NAME petsc)
sptc_set_warnings(sptc_petsc)

install(TARGETS sptc_petsc EXPORT sptcPetscTargets)
install(FILES petscsptc.h TYPE INCLUDE)
