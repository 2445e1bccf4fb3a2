#include <sptc/product/sweep_state.hpp>

#include <cfloat>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <stdexcept>

#include <sptc/sparse/oriented.hpp>
#include <sptc/sweeps/relaxation.hpp>

namespace sptc::detail {
namespace {

enum class SweptFault { disorder, no_diagonal, bad_diagonal };

/// Or else a number beyond the last. Each fault presumes that there is none of the earlier ones.
std::int64_t first_row_with(const Space& space, const Csr& a, SweptFault fault) {
  return reduce_over<Kokkos::Min, std::int64_t>(
      space, "sptc::sweep::check", a.pattern.rows,
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & first) {
        const std::int64_t diagonal = find_in_row(a.pattern, row, row);
        bool is_sound = fault == SweptFault::disorder ? ascends(a.pattern, row) : diagonal >= 0;
        if (is_sound && fault == SweptFault::bad_diagonal)
          is_sound = a.values[diagonal] != 0 && fabs(a.values[diagonal]) <= DBL_MAX;
        if (!is_sound) first = smaller(first, row);
      });
}

std::string dimensions_of(const Pattern& a) {
  return std::to_string(a.rows) + " x " + std::to_string(a.columns) + " with " +
         std::to_string(a.entries) + " entries";
}

bool holds_plain_doubles(const VectorShape& v) {
  return v.element_bytes == 8 && v.strides.row == 1;
}

bool spans_meet(const VectorShape& b, const VectorShape& x) {
  const auto lies_in = [](const void* start, const VectorShape& v) {
    return reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(v.data) <
           static_cast<std::uintptr_t>(v.rows * v.strides.row * v.element_bytes);
  };
  return lies_in(b.data, x) || lies_in(x.data, b);
}

/// Each is of float or double, and has any stride. A source without data stands for zeros.
void convert_vector(const Space& space, const VectorShape& from, const VectorShape& to) {
  void* target = const_cast<void*>(to.data);
  for_each(
      space, "sptc::sweep::convert", to.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t i = row * from.strides.row;
        const double value = from.data == nullptr      ? 0
                             : from.element_bytes == 8 ? static_cast<const double*>(from.data)[i]
                                                       : static_cast<const float*>(from.data)[i];
        if (to.element_bytes == 8) {
          static_cast<double*>(target)[row * to.strides.row] = value;
        } else {
          static_cast<float*>(target)[row * to.strides.row] = static_cast<float>(value);
        }
      });
}

/// Plain doubles in place of a vector. They are allocated at their first use.
VectorShape stand_in(const Space& space, Pooled<double>& work, std::int64_t rows) {
  if (work.data() == nullptr) work = {space, rows};
  return {rows, 1, work.data(), 8, {}};
}

}  // namespace

struct SweepState::Analysis {
  std::size_t kind_of_space;
  /// Only its sizes stay valid.
  Pattern pattern;
  sweeps::Relaxation relaxation;
  SweepReport report{};

  bool has_values = false;
  const void* values = nullptr;
  std::any keeper{};
  double omega = 1;

  Pooled<double> b{};
  Pooled<double> x{};
};

SweepState::SweepState(const char* name, bool forward, bool backward)
    : name_(name), solve_{forward, backward} {}

SweepState::~SweepState() = default;

void SweepState::refuse(const std::string& cause) const {
  throw std::invalid_argument(std::string(name_) + ": " + cause);
}

void SweepState::check_pattern(const Space& space, const Pattern& a) const {
  std::visit([&](const auto& exec) { orient(exec, a, false); }, space);
  if (sweeps::can_be_swept(space, a)) return;
  if (const auto row = first_row_with(space, {a, {}}, SweptFault::disorder); row < a.rows)
    refuse("the columns of row " + std::to_string(row) + " are unsorted, or repeat");
  if (const auto row = first_row_with(space, {a, {}}, SweptFault::no_diagonal); row < a.rows)
    refuse("row " + std::to_string(row) + " has no diagonal entry");
  throw std::length_error(std::string(name_) + ": A has too many rows");
}

void SweepState::symbolic(const Space& space, const SweptMatrix& a) {
  const Kokkos::Timer timer;
  analysis_.reset();
  const Pattern& pattern = a.matrix.pattern;
  if (pattern.rows != pattern.columns)
    refuse("A is " + dimensions_of(pattern) + ", and not square");
  if (pattern.rows > 0 && a.offsets <= pattern.rows)
    refuse("A is " + dimensions_of(pattern) + ", but has " + std::to_string(a.offsets) +
           " offsets");
  const PoolScope scope(space);
  check_pattern(space, pattern);
  Analysis found{
      space.index(), pattern, {{space}, pattern, {}, {solve_.forward, solve_.backward}, {}}};
  wait_for(space);
  SweepReport& report = found.report;
  for (const sweeps::Sweep* sweep : found.relaxation.sweeps()) {
    if (!report.method.empty()) report.method += " and ";
    report.method += name(sweep->order());
    report.levels = std::max<std::int64_t>(report.levels, sweep->levels());
    report.extra_bytes += sweep->bytes();
  }
  report.device = std::visit([](const auto& exec) { return device_of(exec).name; }, space);
  report.symbolic_seconds = timer.seconds();
  analysis_ = std::make_unique<Analysis>(std::move(found));
}

SweepState::Analysis& SweepState::analysis_for(const Space& space, const SweptMatrix& a) const {
  if (!analysis_) refuse("this call needs a symbolic phase with the same handle first");
  if (space.index() != analysis_->kind_of_space)
    refuse("the symbolic phase was on " + analysis_->report.device + ", and this call is not");
  const Pattern& now = a.matrix.pattern;
  const Pattern& before = analysis_->pattern;
  if (now.rows != before.rows || now.columns != before.columns || now.entries != before.entries) {
    refuse("A is " + dimensions_of(now) + ", but in the symbolic phase it was " +
           dimensions_of(before));
  }
  if (a.values < now.entries)
    refuse("A is " + dimensions_of(now) + ", but has " + std::to_string(a.values) + " values");
  return *analysis_;
}

void SweepState::take_values(const Space& space, const SweptMatrix& a, double omega) {
  Analysis& found = *analysis_;
  found.has_values = false;
  const PoolScope scope(space);
  if (found.relaxation.take_values(space, a.matrix, omega, 0) == 0) {
    refuse("the diagonal entry of row " +
           std::to_string(first_row_with(space, a.matrix, SweptFault::bad_diagonal)) +
           " is zero, or not finite");
  }
  wait_for(space);
  found.has_values = true;
  found.values = a.matrix.values.data();
  found.keeper = a.keeper;
  found.omega = omega;
}

void SweepState::numeric(const Space& space, const SweptMatrix& a) {
  take_values(space, a, analysis_for(space, a).omega);
}

void SweepState::values_changed() {
  if (analysis_) analysis_->has_values = false;
}

void SweepState::solve(const Space& space, const SweptMatrix& a, const VectorShape& b,
                       const VectorShape& x) {
  analysis_for(space, a);
  apply(space, a, b, x, solve_);
}

void SweepState::relax(const Space& space, const SweptMatrix& a, const VectorShape& b,
                       const VectorShape& x, const SweepCall& call) {
  if (!analysis_for(space, a).has_values)
    refuse("this call needs a numeric phase with the same handle first");
  if (!std::isfinite(call.omega)) refuse("omega is not finite");
  if (call.iterations < 0) refuse("the number of iterations is negative");
  apply(space, a, b, x, call);
}

void SweepState::apply(const Space& space, const SweptMatrix& a, const VectorShape& b,
                       const VectorShape& x, const SweepCall& call) {
  Analysis& found = *analysis_;
  const std::int64_t rows = found.pattern.rows;
  if (b.rows != rows || x.rows != rows) {
    refuse("the lengths do not agree: A has " + std::to_string(rows) + " rows, b has " +
           std::to_string(b.rows) + " and x has " + std::to_string(x.rows));
  }
  if (!found.has_values || found.values != a.matrix.values.data() || found.omega != call.omega)
    take_values(space, a, call.omega);
  if (call.iterations == 0) {
    if (call.from_zero) convert_vector(space, {}, x);
    return;
  }
  const bool copies_b = !holds_plain_doubles(b) || spans_meet(b, x);
  const bool copies_x = !holds_plain_doubles(x);
  const VectorShape in = copies_b ? stand_in(space, found.b, rows) : b;
  const VectorShape out = copies_x ? stand_in(space, found.x, rows) : x;
  if (copies_b) convert_vector(space, b, in);
  if (copies_x && !call.from_zero) convert_vector(space, x, out);
  found.relaxation.relax({space}, a.matrix, static_cast<const double*>(in.data),
                         static_cast<double*>(const_cast<void*>(out.data)), call.from_zero,
                         call.iterations, {call.forward, call.backward});
  if (copies_x) convert_vector(space, out, x);
}

SweepReport SweepState::report() const { return analysis_ ? analysis_->report : SweepReport(); }

}  // namespace sptc::detail

std::string sptc::to_string(const SweepReport& report) {
  if (report.method.empty()) return "there has been no symbolic phase\n";
  std::ostringstream out;
  out << report.levels << " levels, " << report.method << ", on " << report.device << "\n"
      << "symbolic phase " << std::setprecision(3) << report.symbolic_seconds << " s, "
      << report.extra_bytes << " extra bytes\n";
  return out.str();
}
