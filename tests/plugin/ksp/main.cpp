#include "plugin/support.hpp"

int main(int argc, char** argv) { return test::run_with_petsc(argc, argv, nullptr); }
