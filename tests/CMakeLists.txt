find_package(GTest REQUIRED)
set(skipped 77)

add_library(sptc_test_data STATIC support/matrices.cpp support/reference.cpp)
target_include_directories(sptc_test_data PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sptc_test_data PUBLIC GTest::gtest GTest::gmock)
target_compile_definitions(sptc_test_data PUBLIC SPTC_SKIPPED=${skipped})
sptc_set_warnings(sptc_test_data)

function(sptc_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skipped} TIMEOUT 900)
endfunction()

add_executable(sptc-library-tests
  mma/instructions_test.cpp
  spmv/accuracy_test.cpp
  spmv/shapes_test.cpp
  support/kokkos_main.cpp
  support/product.cpp)
sptc_add_kernels(sptc-library-tests mma/probe.cpp spmv/on_any_shape.cpp)
target_link_libraries(sptc-library-tests PRIVATE sptc_test_data sptc::sptc)
sptc_set_warnings(sptc-library-tests)
