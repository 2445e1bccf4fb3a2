#include <sptc/product/spgemm_state.hpp>

#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include <sptc/sparse/oriented.hpp>
#include <sptc/spgemm/chain.hpp>
#include <sptc/spgemm/sorted_copy.hpp>

namespace sptc::detail {
namespace {

using SpgemmOperands = std::vector<SpgemmOperand>;

[[noreturn]] void refuse_product(const std::string& cause) {
  throw std::invalid_argument("sptc::spgemm: " + cause);
}

std::string name_of_factor(const SpgemmOperands& factors, std::size_t i) {
  const std::string name = factors.size() == 3 ? (i == 1 ? "A" : "P") : (i == 0 ? "A" : "B");
  return factors[i].is_transposed ? name + "^T" : name;
}

/// As the product sees them.
std::pair<std::int64_t, std::int64_t> rows_and_columns(const SpgemmOperand& factor) {
  const Pattern& a = factor.matrix.pattern;
  return factor.is_transposed ? std::pair(a.columns, a.rows) : std::pair(a.rows, a.columns);
}

std::string size_in_words(const SpgemmOperand& operand) {
  const auto [rows, columns] = rows_and_columns(operand);
  return std::to_string(rows) + " x " + std::to_string(columns) + " with " +
         std::to_string(operand.matrix.pattern.entries) + " entries";
}

std::string formula_of(const SpgemmOperands& factors) {
  std::string text = name_of_factor(factors, 0);
  for (std::size_t i = 1; i < factors.size(); ++i) text += " " + name_of_factor(factors, i);
  return text;
}

void check_views(const SpgemmOperand& operand, const std::string& name, bool needs_values) {
  const Pattern& a = operand.matrix.pattern;
  if (a.columns < 0 || (a.rows == 0 ? a.entries > 0 : operand.offsets <= a.rows) ||
      (needs_values && operand.values < a.entries)) {
    refuse_product(name + " is " + size_in_words(operand) + ", but has " +
                   std::to_string(operand.offsets) + " row offsets and " +
                   std::to_string(operand.values) + " values");
  }
}

void check_unchanged(const SpgemmOperand& now, const SpgemmOperand& before,
                     const std::string& name) {
  if (rows_and_columns(now) != rows_and_columns(before) ||
      now.matrix.pattern.entries != before.matrix.pattern.entries) {
    refuse_product(name + " is " + size_in_words(now) + ", but in the symbolic phase it was " +
                   size_in_words(before));
  }
  check_views(now, name, true);
}

/// The first of the factors that has the same pattern's arrays as this one.
std::size_t first_alike(const SpgemmOperands& factors, std::size_t i) {
  const auto key = [&](std::size_t j) {
    const Pattern& a = factors[j].matrix.pattern;
    return std::tuple(a.rows, a.columns, a.entries, a.offsets.data(), a.indices.data());
  };
  std::size_t first = 0;
  while (key(first) != key(i)) ++first;
  return first;
}

void check_factors(const Space& space, const SpgemmOperands& factors) {
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const std::string name = name_of_factor(factors, i);
    if (i > 0 && rows_and_columns(factors[i - 1]).second != rows_and_columns(factors[i]).first) {
      refuse_product("the shapes do not agree: " + name_of_factor(factors, i - 1) + " is " +
                     size_in_words(factors[i - 1]) + ", and " + name + " is " +
                     size_in_words(factors[i]));
    }
    check_views(factors[i], name, false);
    if (first_alike(factors, i) < i) continue;
    try {
      std::visit([&](const auto& exec) { orient(exec, factors[i].matrix.pattern, false); }, space);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(std::string(error.what()) + ", in " + name[0]);
    }
  }
}

/// Into an array that the caller has given for that.
template <class Narrow, class Wide, class T>
void copy_converted(const Space& space, const EitherArray<Narrow, Wide>& to,
                    const Pooled<T>& from) {
  void* target = const_cast<void*>(to.data());
  const bool wide = to.wide();
  const T* source = from.data();
  for_each(
      space, "sptc::spgemm::result", from.size(), KOKKOS_LAMBDA(std::int64_t i) {
        if (wide) {
          static_cast<Wide*>(target)[i] = source[i];
        } else {
          static_cast<Narrow*>(target)[i] = static_cast<Narrow>(source[i]);
        }
      });
}

}  // namespace

SpgemmOperands galerkin_factors(const SpgemmOperand& a, const SpgemmOperand& p) {
  return {{p.matrix, true, p.offsets, p.values}, a, p};
}

struct SpgemmState::Analysis {
  std::size_t kind_of_space;
  /// Only their sizes stay valid.
  SpgemmOperands operands;
  std::array<std::optional<spgemm::SortedCopy>, 3> copies{};
  std::optional<spgemm::Chain> chain{};
  SpgemmReport report{};

  std::vector<spgemm::Factor> factors(const Space& space, const SpgemmOperands& given,
                                      bool with_values) const {
    const Ranks alone;
    std::vector<spgemm::Factor> all;
    for (std::size_t i = 0; i < given.size(); ++i) {
      const Csr& a = given[i].matrix;
      const auto& copy = copies.at(i);
      all.push_back({{!copy         ? SharedCsr(a)
                      : with_values ? copy->of(space, a)
                                    : copy->pattern(),
                      {alone, a.pattern.rows},
                      {alone, a.pattern.columns}},
                     given[i].is_transposed});
    }
    return all;
  }
};

SpgemmState::SpgemmState() = default;
SpgemmState::~SpgemmState() = default;

void SpgemmState::symbolic(const Space& space, const SpgemmOperands& factors,
                           std::int64_t most_entries,
                           const std::function<Pattern(const Pattern&)>& allocate) {
  const Kokkos::Timer timer;
  analysis_.reset();
  const PoolScope scope(space);
  check_factors(space, factors);
  Analysis found{space.index(), factors};
  for (std::size_t i = 1; i < factors.size(); ++i) {
    if (spgemm::columns_ascend(space, factors[i].matrix.pattern)) continue;
    found.copies.at(i).emplace(space, factors[i].matrix.pattern);
    ++found.report.sorted_copies;
  }
  spgemm::Chain& chain =
      found.chain.emplace(Place{space}, Ranks(), found.factors(space, factors, false));
  chain.keep_work_space();
  const SharedCsr& c = chain.pattern().local;
  if (c.pattern.entries > most_entries) {
    throw std::length_error("sptc::spgemm: the result has " + std::to_string(c.pattern.entries) +
                            " entries, so C needs 64-bit offsets");
  }
  const Pattern result = allocate(c.pattern);
  copy_converted(space, result.offsets, c.own_offsets);
  copy_converted(space, result.indices, c.own_indices);
  wait_for(space);
  found.report.method = chain.describe();
  found.report.device = std::visit([](const auto& exec) { return device_of(exec).name; }, space);
  found.report.entries = c.pattern.entries;
  found.report.symbolic_seconds = timer.seconds();
  analysis_ = std::make_unique<Analysis>(std::move(found));
}

void SpgemmState::numeric(const Space& space, const SpgemmOperands& factors,
                          const SpgemmOperand& result) {
  if (!analysis_)
    refuse_product("the numeric phase needs a symbolic one with the same handle first");
  Analysis& found = *analysis_;
  if (formula_of(factors) != formula_of(found.operands)) {
    refuse_product("this product is " + formula_of(factors) + ", but the symbolic phase was for " +
                   formula_of(found.operands));
  }
  if (space.index() != found.kind_of_space)
    refuse_product("the symbolic phase was on " + found.report.device + ", and this one is not");
  const Pattern& c = found.chain->pattern().local.pattern;
  check_unchanged(result, {{c, {}}, false, 0, 0}, "C");
  const ValueArray& values = result.matrix.values;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    check_unchanged(factors[i], found.operands[i], name_of_factor(factors, i));
    if (c.entries > 0 && factors[i].matrix.values.data() == values.data())
      refuse_product("C has the same array of values as " + name_of_factor(factors, i));
  }

  const PoolScope scope(space);
  const Pooled<double> sums = values.wide() ? Pooled<double>() : Pooled<double>(space, c.entries);
  found.chain->sum(
      {space}, Ranks(), found.factors(space, factors, true),
      values.wide() ? static_cast<double*>(const_cast<void*>(values.data())) : sums.data());
  if (!values.wide()) copy_converted(space, values, sums);
  wait_for(space);
  ++found.report.products;
}

SpgemmReport SpgemmState::report() const { return analysis_ ? analysis_->report : SpgemmReport(); }

}  // namespace sptc::detail

std::string sptc::to_string(const SpgemmReport& report) {
  if (report.method.empty()) return "there has been no symbolic phase\n";
  std::ostringstream out;
  out << report.entries << " entries, " << report.method << ", on " << report.device << "\n"
      << "symbolic phase " << std::setprecision(3) << report.symbolic_seconds << " s, products "
      << report.products << ", sorted copies of factors " << report.sorted_copies << "\n";
  return out.str();
}
