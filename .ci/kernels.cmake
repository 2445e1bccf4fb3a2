# With sanitizers, the emulated kernels would take as long to compile and run as all the rest
# together. So the second build links those of the first.
function(link_first_kernels)
  file(GLOB_RECURSE objects ${CMAKE_BINARY_DIR}/../src/CMakeFiles/sptc_emulated.dir/*.o)
  file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/no_kernels.cpp CONTENT "")
  set_target_properties(sptc_emulated PROPERTIES SOURCES ${CMAKE_BINARY_DIR}/no_kernels.cpp)
  target_link_libraries(sptc PRIVATE ${objects})
endfunction()
cmake_language(DEFER CALL link_first_kernels)
