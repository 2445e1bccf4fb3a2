find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(Boost 1.69 REQUIRED CONFIG COMPONENTS context)

# The sources that need no Kokkos stay with the host compiler.
add_library(sptc_plain OBJECT
  sptc/io/byte_source.cpp
  sptc/io/matrix_market.cpp
  sptc/io/text_reader.cpp
  sptc/mma/fibers.cpp
  sptc/options.cpp
  sptc/report.cpp
  sptc/spmv/chooser.cpp)
set(plain_libraries ZLIB::ZLIB LibLZMA::LibLZMA Boost::context)
target_link_libraries(sptc_plain PRIVATE ${plain_libraries})
target_include_directories(sptc_plain PRIVATE .)
sptc_set_warnings(sptc_plain)

add_library(sptc SHARED
  $<TARGET_OBJECTS:sptc_plain>
  sptc/detail/sort.cpp
  sptc/spmv/handle_state.cpp
  sptc/spmv/oriented.cpp
  sptc/spmv/plan.cpp
  sptc/spmv/strips/layout.cpp
  sptc/spmv/strips/pattern.cpp
  sptc/spmv/strips/strips.cpp
  sptc/spmv/strips/tiles.cpp
  sptc/spmv/strips/values.cpp)
add_library(sptc::sptc ALIAS sptc)
sptc_add_kernels(sptc sptc/spmv/strips/launch.cpp)
target_link_libraries(sptc PUBLIC sptc::kokkos PRIVATE ${plain_libraries})
target_include_directories(sptc PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sptc PUBLIC cxx_std_17)
set_target_properties(sptc PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
sptc_set_warnings(sptc)

install(TARGETS sptc EXPORT sptcTargets)
# The public headers are those at the top; the others come along for their templates.
install(DIRECTORY sptc DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
  FILES_MATCHING PATTERN *.hpp PATTERN mma EXCLUDE PATTERN strips EXCLUDE)
