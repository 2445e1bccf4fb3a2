# A user's PETSc program in C, built against an installed sptc.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES C)

find_package(sptc REQUIRED COMPONENTS petsc)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc)
add_executable(solve solve.c)
target_compile_definitions(solve PRIVATE LINKS_SPTC)
target_link_libraries(solve PRIVATE sptc::petsc PkgConfig::PETSC)
