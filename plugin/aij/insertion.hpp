// MatSetValuesLocal, and so MatSetValuesStencil, for entries that a matrix has already.
#pragma once

#include "aij/family.hpp"

namespace sptc::plugin {

void install_insertion(Mat A, const Family& family);

}  // namespace sptc::plugin
