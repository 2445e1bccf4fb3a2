// One application of a stencil, with its data, run by sptc and by a plain loop.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <random>

#include <sptc/report.hpp>
#include <sptc/stencil/fusion.hpp>

namespace test {

using sptc::Boundary;
using sptc::Method;
using sptc::Precision;
using sptc::Stencil;
using sptc::detail::stencil::Fusion;
using sptc::detail::stencil::SparseKernel;
using Index = std::array<std::int64_t, 3>;

/// `emulator` runs the GPU's kernels on the host, where `host` would take the loops for CPUs.
enum class Site { host, emulator, gpu };

struct Variant {
  Site site;
  Method method;
  Precision precision;
  int bytes;  ///< of a stored value
  std::optional<SparseKernel> sparse_kernel{};
};

/// Every method at every precision on every stored type.
std::vector<Variant> all_variants();
std::string name(const Variant& variant);
inline void PrintTo(const Variant& variant, std::ostream* out) { *out << name(variant); }

class VariantTest : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override;
};

#define SPTC_FOR_ALL_VARIANTS(Suite)                                                \
  INSTANTIATE_TEST_SUITE_P(Stencil, Suite, testing::ValuesIn(test::all_variants()), \
                           [](const auto& each) { return test::name(each.param); })

/// Values by point and then field or term, whatever the layout of the Views.
struct Values {
  Index extent{1, 1, 1};
  int last = 1;
  std::vector<double> data{};

  std::size_t place(const Index& i, int l) const {
    return ((i[0] * extent[1] + i[1]) * extent[2] + i[2]) * last + l;
  }
  double& operator()(const Index& i, int l = 0) { return data.at(place(i, l)); }
  double operator()(const Index& i, int l = 0) const { return data.at(place(i, l)); }
};

void for_box(const sptc::Box& box, const std::function<void(const Index&)>& body);

struct Layout {
  bool left = false;  ///< the first index is the contiguous one
  int padding = 0;    ///< after each row
  int offset = 0;     ///< of the first element from an aligned address
  int stride = 1;
};

/// One of a step's a, b, c and f: a number or, if there are values, a field.
struct Factor {
  double number = 1;
  std::optional<Values> values{};

  double operator()(const Index& i, int field) const {
    return values ? (*values)(i, field) : number;
  }
};

struct Case {
  Stencil stencil;
  sptc::Polynomial polynomial;
  sptc::Box box;
  double alpha = 1;
  double beta = 0;
  Values x;
  Values y;
  std::optional<Values> source;
  std::optional<Values> coefficients;
  std::optional<Factor> gain;
  std::optional<Factor> diagonal;
  std::optional<Factor> previous;
  std::optional<double> constant;  ///< in place of the source
  std::optional<Values> sponge;
  std::vector<sptc::GridPoint> point_sources;
  std::vector<sptc::GridPoint> receivers;
  int time_step = 0;
  Layout layout;    ///< of x, the coefficients and the sponge
  Layout y_layout;  ///< of y and the other fields
  std::optional<Fusion> fusion;

  /// A box of this size, with `margin` more points than its ghosts need on each side. The data is
  /// random and exact in f16; where it must not be read, it is NaN.
  Case(Stencil s, const Index& size, sptc::Polynomial p = {}, int margin = 0);

  Values random_values(int last) const;
  void set_beta(double value);
  void set_previous(Factor c);
  /// By time step and point, with two steps to spare at the end. It is exact in f16.
  Values series() const;
  /// Of the same shape, for the receivers, before they record.
  Values blank_traces() const;
};

struct Outcome {
  Values y;
  Values traces;
  sptc::Report report{};
};

Outcome run(const Variant& variant, const Case& c);

/// The plain loop. With `magnitudes`, it takes the absolute value of every number.
Outcome reference(const Case& c, bool magnitudes = false);

/// Whether y is within the bound of docs/guide/accuracy.md in the box, and untouched outside; and
/// the traces likewise.
testing::AssertionResult agrees(const Variant& variant, const Case& c, const Outcome& outcome);
inline testing::AssertionResult agrees(const Variant& variant, const Case& c) {
  return agrees(variant, c, run(variant, c));
}

/// A box or a star with random weights whose magnitudes add up to about 1.
Stencil random_stencil(int dimensions, int radius, bool star, Boundary boundary = {});

}  // namespace test
