// Compares what a DMDA makes for sptc's types with what it makes for aij, down to the last bit.
#pragma once

#include "plugin/stencil/grids.hpp"

namespace test {

/// How often sptc has logged this event since the object was made.
class EventCount {
 public:
  explicit EventCount(const char* name);
  int calls() const { return total() - before_; }

 private:
  int total() const;

  PetscLogEvent event_ = 0;
  int before_ = 0;
};

OwnedMat grid_matrix(DM da, MatType type);

/// The type, layouts, mappings, counts of storage, the functions that depend on the DMDA or on
/// the pattern, and this rank's columns and values.
void expect_identical(Mat ours, Mat plain);

}  // namespace test
