#include <sptc/product/spmm_chooser.hpp>

#include <cmath>

namespace sptc::detail::spmm {
namespace {

/// With fewer, a product is mostly its launches, and a copy of x is one more.
constexpr std::int64_t least_large_entries = 1'000'000;

/// As `weight_of` counts them.
constexpr int products_to_repay_reordering = 6000;
constexpr int products_to_repay_caching = 300;

bool is_small(const Problem& problem) { return problem.entries < least_large_entries; }

/// Whether each row of x is gathered often enough to repay a copy of it.
bool repays_a_copy(const Problem& problem) { return problem.entries >= 12 * problem.columns; }

/// Whether there are enough windows for a GPU, and few that are empty.
bool fills_windows(const Problem& problem) {
  return problem.entries >= 3 * problem.rows && (problem.rows >= 1024 || !is_small(problem));
}

std::string percent(double share) { return std::to_string(std::lround(100 * share)) + "%"; }

Choice by_windows(Method method, const Sharing& s) {
  return {method, "neighbouring rows share columns, so a window gathers rows of x for only " +
                      percent(s.slots) + " of its entries"};
}

/// Then padding costs more than any gather saves.
bool has_slow_tensor_cores(Precision precision, const Problem& problem) {
  return tensor_precision(precision) == Precision::fp64 && has_slow_fp64(problem.capability);
}

/// Up to which share of slots tensor cores gain more by their gathers than they lose by padding.
double most_slots(Precision precision, const Problem& problem, const Sharing& s) {
  if (has_slow_tensor_cores(precision, problem)) return 0;
  if (precision == Precision::fp32 && problem.scalar_bytes == 4) return 0;
  if (element_bytes(precision) > 2) return 0.35;
  if (problem.vectors.x_bytes > 2 || precision != Precision::f16)
    return repays_a_copy(problem) ? 0.5 : 0;
  // `rows` keeps up with few vectors where L1 serves its gathers, and with many where L2 must.
  const bool rows_keep_up = problem.vectors.count <= 32 ? s.lines <= 0.5 : s.lines > 0.8;
  return rows_keep_up ? 0.7 : 1;
}

/// Where neighbours have few new columns for each row, another order finds little to save. And a
/// y by columns would be written all over.
bool reordering_may_pay(const Problem& problem, const Sharing& s) {
  return !is_small(problem) && problem.vectors.y.column == 1 &&
         s.slots * static_cast<double>(problem.entries) >= 3.3 * static_cast<double>(problem.rows);
}

bool clusters_pay(Precision precision, const Problem& problem, const Sharing& s) {
  const auto runs_on = own_methods().at(Method::clustered).runs_on;
  if (element_bytes(precision) > 2 || is_small(problem) || !runs_on(problem.capability))
    return false;
  const bool reads_x_in_place = precision == Precision::f16 && problem.vectors.x_bytes == 2;
  if (reads_x_in_place ? problem.entries < 2 * problem.rows
                       : !fills_windows(problem) || s.slots > most_slots(precision, problem, s))
    return false;
  // A few tall windows must be cut into many pieces, which only long rows of x make up for.
  if (problem.rows < 8192) return problem.vectors.count > 32;
  return problem.vectors.count > 16 || reordering_may_pay(problem, s);
}

Choice for_rows(Precision precision, const Problem& problem, const Sharing& s, bool thorough) {
  const bool fills = fills_windows(problem);
  if (fills && element_bytes(precision) == 2 && s.slots < 0.08) return by_windows(Method::tiles, s);
  Choice choice = by_windows(Method::condensed, s);
  if (thorough && clusters_pay(precision, problem, s)) {
    choice = {Method::clustered, "64 rows share each row of x that is brought to the chip"};
  } else if (!fills ||
             s.slots > most_slots(precision, problem, s) * (is_small(problem) ? 0.4 : 1)) {
    return {Method::rows, "neighbouring rows share too few columns for tensor cores to gain"};
  }
  // Short rows of x cost more for each gather, so that even a small saving counts.
  const bool gathers_bind = !is_small(problem) && problem.vectors.y.column == 1 &&
                            problem.vectors.count <= 32 && s.slots > 0.5;
  choice.reorders = thorough && (reordering_may_pay(problem, s) || gathers_bind);
  return choice;
}

/// Whether a copy of x may not fit in the work space that a first set-up allows.
bool copy_may_be_cut(const Problem& problem, const Sharing& s, Method method) {
  const bool copies =
      method == Method::rows || (method == Method::condensed && !columns_are_read_in_place(s));
  const std::int64_t width = std::min<std::int64_t>(problem.vectors.count, widest_panel);
  return copies && !is_small(problem) &&
         problem.columns * width * problem.scalar_bytes > csr_bytes(problem);
}

bool caching_pays(Precision precision, const Problem& problem, const Sharing& s) {
  if (problem.scalar_bytes != 8 || has_slow_fp64(problem.capability)) return false;
  // Emptier clusters would be mostly their lists of columns.
  if (problem.entries < std::max<std::int64_t>(least_entries_for_caching, 2 * problem.rows))
    return false;
  if (precision > Precision::fp32 && repays_a_copy(problem) &&
      s.slots <= most_slots(precision, problem, s))
    return false;
  // It pays for each line that it touches, where a copy of x by rows would pay for slots and
  // itself.
  const double with_a_copy =
      s.slots + 2.0 * static_cast<double>(problem.columns) / static_cast<double>(problem.entries);
  // That counts for little while few columns stay in L2, unless the rows share little too.
  const bool lines_are_cheap =
      problem.vectors.count <= 8 && problem.columns <= 1'000'000 && s.slots <= 0.6;
  if (repays_a_copy(problem) && !lines_are_cheap && 10.5 * s.cluster_lines > with_a_copy)
    return false;
  // Rows in step with their neighbours already read whole lines, as on a grid.
  const bool is_regular = s.lines < 0.16 && s.slots > 0.3;
  return !is_regular || (problem.vectors.count > 16 && s.slot_sectors < 0.19);
}

Choice for_columns(Precision precision, const Problem& problem, const Sharing& s,
                   const std::function<Survey(Method)>& survey) {
  // Where a warp of `sliced` reads whole lines, it needs few enough loads by itself.
  const bool in_place = tensor_precision(precision) == Precision::fp64 &&
                        problem.scalar_bytes == 8 && !has_slow_tensor_cores(precision, problem) &&
                        columns_are_read_in_place(s) && s.slots <= std::min(0.4, 2 * s.lines);
  const bool copied = !is_small(problem) && problem.entries >= 16 * problem.columns &&
                      s.slots <= most_slots(precision, problem, s);
  // Where `sliced` needs many, a copy of x pays with less sharing, and sooner with many vectors.
  const bool is_wide = problem.vectors.count > 16;
  const bool scattered = !is_small(problem) && problem.entries >= 9 * problem.rows &&
                         s.lines > 0.33 && !has_slow_tensor_cores(precision, problem) &&
                         problem.scalar_bytes == 8 && s.slots <= (is_wide ? 0.6 : 0.5);
  if (fills_windows(problem) && (in_place || copied || scattered))
    return by_windows(Method::condensed, s);
  if (repays_a_copy(problem) && s.lines > (is_small(problem) ? 0.7 : is_wide ? 0.33 : 0.5))
    return {Method::rows, "the columns are so scattered that it pays to copy x into rows"};

  const std::string reason = "neighbouring rows read neighbouring elements of x, or few in all";
  if (!is_small(problem) && problem.entries <= 32 * problem.rows) {
    const Survey patterns = survey(Method::patterns);
    if (patterns.applies && patterns.product_bytes < survey(Method::sliced).product_bytes)
      return {Method::patterns, reason};
  }
  return {Method::sliced, reason};
}

}  // namespace

Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey, const std::function<Sharing()>& sample,
              bool thorough) {
  parse_method(name(requested), Operation::spmm);
  check_precision(requested, precision, Operation::spmm);
  if (const auto choice = settled_choice(requested, problem)) return *choice;
  const Sharing s = sample();
  const bool by_columns = problem.vectors.are_columns();
  const bool caches = by_columns && caching_pays(precision, problem, s);
  Choice cached{Method::cached, "128 rows share each element of x that is brought to the chip"};
  if (caches && thorough) return cached;
  Choice choice = by_columns ? for_columns(precision, problem, s, survey)
                             : for_rows(precision, problem, s, thorough);
  if (caches) {
    // Its set-up costs about as much as that of `condensed`, and several times that of the others.
    choice.products_before_review = products_to_repay_caching;
    return choice.method == Method::condensed ? cached : choice;
  }
  const auto may_gain = [&] {
    if (by_columns) return copy_may_be_cut(problem, s, choice.method);
    const Choice later = for_rows(precision, problem, s, true);
    return later.reorders || later.method != choice.method;
  };
  if (!thorough && may_gain()) choice.products_before_review = products_to_repay_reordering;
  return choice;
}

}  // namespace sptc::detail::spmm
