# Finds Kokkos and Kokkos Kernels as the target sptc::kokkos, for the build and for its users.
find_package(Kokkos REQUIRED CONFIG)
find_package(KokkosKernels REQUIRED CONFIG HINTS ${Kokkos_DIR}/..)

if(NOT TARGET sptc::kokkos)
  add_library(sptc::kokkos INTERFACE IMPORTED)
  if(TARGET Kokkos::kokkoskernels)
    target_link_libraries(sptc::kokkos INTERFACE Kokkos::kokkoskernels Kokkos::kokkos)
  else()
    # The copy inside Trilinos 13, which Debian and Ubuntu ship, has variables in place of targets.
    get_filename_component(sptc_kokkos_headers "${KokkosKernels_INCLUDE_DIRS}" ABSOLUTE)
    target_include_directories(sptc::kokkos INTERFACE ${sptc_kokkos_headers})
    target_link_libraries(sptc::kokkos INTERFACE ${KokkosKernels_LIBRARIES} ${CMAKE_DL_LIBS})
  endif()
endif()
