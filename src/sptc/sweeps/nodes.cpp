#include <sptc/sweeps/nodes.hpp>

#include <cfloat>

namespace sptc::detail::sweeps {
namespace {

using SmallMatrix = Array<Array<double, largest_node>, largest_node>;

/// Gauss-Jordan with the exchange of rows. It spoils `a`, and returns the least pivot's magnitude.
KOKKOS_FUNCTION double invert_small(int size, SmallMatrix& a, SmallMatrix& inverse) {
  double least = DBL_MAX;
  for (int i = 0; i < size; ++i) inverse[i][i] = 1;
  for (int j = 0; j < size; ++j) {
    int best = j;
    for (int i = j + 1; i < size; ++i) best = fabs(a[i][j]) > fabs(a[best][j]) ? i : best;
    const double pivot = a[best][j];
    least = fabs(pivot) <= DBL_MAX ? fmin(least, fabs(pivot)) : 0;
    for (int k = 0; k < size; ++k) {
      const double own = a[best][k] / pivot;
      const double other = inverse[best][k] / pivot;
      a[best][k] = a[j][k];
      inverse[best][k] = inverse[j][k];
      a[j][k] = own;
      inverse[j][k] = other;
    }
    for (int i = 0; i < size; ++i) {
      const double multiple = a[i][j];
      for (int k = 0; k < size && i != j; ++k) {
        a[i][k] -= multiple * a[j][k];
        inverse[i][k] -= multiple * inverse[j][k];
      }
    }
  }
  return least;
}

void spread_nodes(const Space& space, const Pooled<std::int32_t>& starts, std::int32_t* firsts,
                  std::uint8_t* sizes) {
  const std::int32_t* start = starts.data();
  for_each(
      space, "sptc::sweep::nodes", starts.size() - 1, KOKKOS_LAMBDA(std::int64_t node) {
        for (std::int32_t row = start[node]; row < start[node + 1]; ++row) {
          firsts[row] = start[node];
          sizes[row] = static_cast<std::uint8_t>(start[node + 1] - start[node]);
        }
      });
}

double invert_diagonal_entries(const Space& space, const Csr& a, const BlockPart& part,
                               double* entries) {
  return reduce_over<Kokkos::Min, double>(
      space, "sptc::sweep::invert", a.pattern.rows, KOKKOS_LAMBDA(std::int64_t row, double& least) {
        const double pivot = a.values[place_in_row(a.pattern, row, row)] + part.shift;
        entries[row] = part.factor / pivot;
        least = fabs(pivot) <= DBL_MAX ? fmin(least, fabs(pivot)) : 0;
      });
}

double invert_blocks(const Space& space, const Csr& a, const NodeRanges& nodes,
                     const BlockPart& part, double* entries) {
  return reduce_over<Kokkos::Min, double>(
      space, "sptc::sweep::invert", a.pattern.rows,
      KOKKOS_LAMBDA(std::int64_t first, double& least) {
        if (nodes.first(first) != first) return;
        const int size = nodes.size(first);
        const std::int64_t before =
            place_in_row(a.pattern, first, first) - a.pattern.offsets[first];
        SmallMatrix block{};
        SmallMatrix inverse{};
        for (int i = 0; i < size; ++i) {
          for (int j = part.below ? 0 : i; j <= (part.above ? size - 1 : i); ++j)
            block[i][j] = a.values[a.pattern.offsets[first + i] + before + j];
          block[i][i] = part.is_unit ? 1 : block[i][i] + part.shift;
        }
        least = fmin(least, invert_small(size, block, inverse));
        for (int i = 0; i < size * size; ++i)
          entries[(first + i / size) * nodes.widest + i % size] =
              part.factor * inverse[i / size][i % size];
      });
}

}  // namespace

Nodes::Nodes(const Space& space, const std::vector<std::int32_t>& starts)
    : firsts_(space, starts.back()), sizes_(space, starts.back()) {
  for (std::size_t node = 1; node < starts.size(); ++node)
    widest_ = std::max(widest_, starts[node] - starts[node - 1]);
  if (widest_ > largest_node) throw std::invalid_argument("sptc: a node has more than five rows");
  spread_nodes(space, {space, starts}, firsts_.data(), sizes_.data());
}

std::vector<std::int32_t> find_node_starts(const Space& space, const Pattern& a,
                                           double most_share) {
  const Pooled<std::uint8_t> marks(space, a.rows);
  std::uint8_t* repeats = marks.data();
  const auto most = static_cast<std::int64_t>(most_share * static_cast<double>(a.rows));
  const std::int64_t distinct = sum_over(
      space, "sptc::sweep::nodes", a.rows, KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
        bool is_alike = row > 0 && a.length(row) == a.length(row - 1);
        for (std::int64_t k = 0; is_alike && k < a.length(row); ++k)
          is_alike = a.indices[a.offsets[row] + k] == a.indices[a.offsets[row - 1] + k];
        repeats[row] = is_alike ? 1 : 0;
        sum += is_alike ? 0 : 1;
      });
  if (distinct > most) return {};
  std::vector<std::int32_t> starts;
  std::int32_t row = 0;
  for (const std::uint8_t is_alike : marks.on_host(space)) {
    if (is_alike == 0 || row - starts.back() == largest_node) starts.push_back(row);
    ++row;
  }
  if (static_cast<std::int64_t>(starts.size()) > most) return {};
  starts.push_back(row);
  return starts;
}

BlockInverses::BlockInverses(const Space& space, const Csr& a, const NodeRanges& nodes,
                             const BlockPart& part) {
  if (nodes.widest == 1 && part.is_unit) return;
  entries_ = {space, a.pattern.rows * nodes.widest};
  rows_ = {nodes, entries_.data()};
  least_pivot_ = nodes.widest == 1 ? invert_diagonal_entries(space, a, part, entries_.data())
                                   : invert_blocks(space, a, nodes, part, entries_.data());
}

bool can_be_swept(const Space& space, const Pattern& a) {
  return a.rows == a.columns && a.rows < INT32_MAX &&
         sum_over(
             space, "sptc::sweep::check", a.rows,
             KOKKOS_LAMBDA(std::int64_t row, std::int64_t & faults) {
               if (!ascends(a, row) || find_in_row(a, row, row) < 0) ++faults;
             }) == 0;
}

}  // namespace sptc::detail::sweeps
