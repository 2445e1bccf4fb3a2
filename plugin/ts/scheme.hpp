// What an explicit scheme makes of u' = A u: a polynomial of h A.
#pragma once

#include <string>
#include <vector>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// While it is true, a step is a scheme's own trial and none of the program's.
inline bool is_probing_a_scheme = false;

class Scheme {
 public:
  /// For a TS of the type euler, rk or ssp, whenever its scheme may have changed.
  PetscErrorCode follow(TS ts);
  /// u becomes the sum of r[i] (h A)^i u.
  const std::vector<double>& coefficients() const { return r_; }

 private:
  std::vector<double> r_;
  std::string ssp_name_;  ///< if r is that of such a scheme
};

}  // namespace sptc::plugin
