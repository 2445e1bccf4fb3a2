# Also a project of its own, which shows how to use an installed sptc.
cmake_minimum_required(VERSION 3.22)
project(sptc_examples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT TARGET sptc::sptc)
  find_package(sptc REQUIRED)
endif()
add_executable(sptc-power-method power_method.cpp)
target_link_libraries(sptc-power-method PRIVATE sptc::sptc)
add_executable(sptc-heat heat.cpp)
target_link_libraries(sptc-heat PRIVATE sptc::sptc)
