// What every SpMV and SpMM method of sptc's own offers.
#pragma once

#include <future>
#include <memory>

#include <sptc/core/report.hpp>
#include <sptc/core/requests.hpp>
#include <sptc/core/space.hpp>
#include <sptc/sparse/csr.hpp>
#include <sptc/sparse/survey.hpp>

namespace sptc::detail {

/// What a format is made from. The matrix's arrays stay valid until it is built.
struct Request {
  const Space& space;
  Csr matrix;
  bool transposed = false;
  Precision precision = Precision::fp64;
  bool forced = false;   ///< whether the format must apply, however poorly
  bool emulate = false;  ///< for tests: on the host, run the GPU's kernels even if they are scalar
  /// What one survey found out that another can use. Only one of their formats may be built.
  std::shared_ptr<void> shared{};
  Vectors vectors{};  ///< of the first product
  bool reorder = false;
  /// Whether so many products will follow that `auto` may spend more time and memory on them.
  bool thorough = false;
  /// If valid, the values are still being uploaded, and only the pattern may be read before it.
  std::shared_future<void> values_arrive{};

  const Csr& await_values() const {
    if (values_arrive.valid()) values_arrive.get();
    return matrix;
  }
};

/// One matrix in one method's format. A new object has only surveyed the matrix; `build` makes it
/// ready. Each call must name the same kind of execution space as the survey.
class Format {
 public:
  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  virtual Survey survey() const = 0;
  virtual void build(const Space& space) = 0;
  /// Takes new values in the same pattern. If it cannot, it is of no more use, and returns false.
  virtual bool refresh(const Space& space, const Csr& matrix) = 0;
  /// If not, `apply` takes only one vector.
  virtual bool takes_several() const { return false; }
  /// Whether `apply` heeds the update of a product with one vector.
  virtual bool takes_updates() const { return false; }
  /// How many `dot_parts` a product with one vector can leave; zero if it leaves none.
  virtual std::int64_t dot_parts() const { return 0; }
  /// Must come before an `apply` with several vectors. Returns whether it had to allocate.
  virtual bool reserve(const Space& /*space*/, const Operands& /*operands*/) { return false; }
  /// Does not wait for the GPU, allocate or copy.
  virtual void apply(const Space& space, const Operands& operands) const = 0;
  /// Fills in precision, units, extra_bytes and, where they apply, emulated and underflows, and may
  /// add to the reason. Returns the bytes of matrix data that a product reads.
  virtual std::int64_t describe(Report& report) const = 0;
};

/// Takes several vectors one by one if the format cannot take them together.
void apply_format(const Format& format, const Space& space, const Operands& operands);

}  // namespace sptc::detail
