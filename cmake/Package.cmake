# Installs what find_package(sptc) and pkg-config need.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sptc)
configure_package_config_file(cmake/sptcConfig.cmake.in sptcConfig.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(sptcConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT sptcTargets NAMESPACE sptc:: DESTINATION ${package_folder})
if(SPTC_ENABLE_MPI)
  install(EXPORT sptcHaloTargets NAMESPACE sptc:: DESTINATION ${package_folder})
endif()
if(SPTC_ENABLE_PETSC)
  install(EXPORT sptcPetscTargets NAMESPACE sptc:: DESTINATION ${package_folder})
  file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/sptc.pc.in sptc.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/sptc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
install(FILES
  ${PROJECT_BINARY_DIR}/sptcConfig.cmake
  ${PROJECT_BINARY_DIR}/sptcConfigVersion.cmake
  cmake/sptcKokkos.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
