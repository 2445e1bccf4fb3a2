#include <sptc/spgemm/product.hpp>

#include <numeric>
#include <stdexcept>

#include <sptc/core/kernel_label.hpp>
#include <sptc/spgemm/host.hpp>
#include <sptc/spgemm/shapes.hpp>

namespace sptc::detail::spgemm {
namespace {

/// As bits.
enum Flaw { no_pairs = 1, no_triples = 2, not_ascending = 4 };

/// Whether a row has the columns of its node's first, in whole runs.
KOKKOS_FUNCTION bool fits_blocks(const Pattern& a, std::int64_t row, int block) {
  if (a.rows % block != 0 || a.columns % block != 0 || a.length(row) % block != 0) return false;
  const std::int64_t head = row - row % block;
  if (a.length(row) != a.length(head)) return false;
  const std::int64_t own = a.offsets[row];
  const std::int64_t first = a.offsets[head];
  for (std::int64_t e = 0, length = a.length(row); e < length; e += block) {
    const auto column = static_cast<std::uint32_t>(a.indices[first + e]);
    if (column % block != 0) return false;
    for (int k = 0; k < block; ++k) {
      if (a.indices[own + e + k] != column + k) return false;
    }
  }
  return true;
}

int flaws_of(const Space& space, const Pattern& a, const Pattern& b) {
  return reduce_over<Kokkos::BOr, int>(
      space, "sptc::spgemm::examine", a.rows + b.rows, KOKKOS_LAMBDA(std::int64_t i, int& flaws) {
        const Pattern& matrix = i < a.rows ? a : b;
        const std::int64_t row = i < a.rows ? i : i - a.rows;
        if ((flaws & no_pairs) == 0 && !fits_blocks(matrix, row, 2)) flaws |= no_pairs;
        if ((flaws & no_triples) == 0 && !fits_blocks(matrix, row, 3)) flaws |= no_triples;
        if (i >= a.rows && !ascends(b, row)) flaws |= not_ascending;
      });
}

/// Calls `body(first, end)` for a share of the rows on each of the host's threads.
template <class Body>
void share_rows(const Space& space, std::int64_t rows, const Body& body) {
  const auto& exec = std::get<HostExec>(space);
  const std::int64_t shares = exec.concurrency();
  executor_of(exec, "sptc::spgemm").for_each(shares, [&](std::int64_t share) {
    body(rows * share / shares, rows * (share + 1) / shares);
  });
}

template <class Task>
void launch(const Place& place, const char* name, const Task& task) {
  void* stream = place.stream();
  const KernelLabel label(name);
#ifdef KOKKOS_ENABLE_CUDA
  if (is_gpu_space(place.space)) return gpu::run_product_task(stream, task);
#endif
  emulated::run_product_task(stream, task);
}

Pooled<std::int32_t> nodes_with_too_many(const Space& space, const Pooled<std::int32_t>& counts) {
  const std::int32_t* count = counts.data();
  const Offsets places = offsets_of(
      space, "sptc::spgemm::left", counts.size(),
      KOKKOS_LAMBDA(std::int64_t node) { return count[node] == too_many ? 1 : 0; });
  Pooled<std::int32_t> nodes(space, places.total);
  const std::int64_t* place = places.at.data();
  std::int32_t* list = nodes.data();
  for_each(
      space, "sptc::spgemm::left", counts.size(), KOKKOS_LAMBDA(std::int64_t node) {
        if (count[node] == too_many) list[place[node]] = static_cast<std::int32_t>(node);
      });
  return nodes;
}

std::vector<std::int32_t> each_nth(const Space& space, const std::int32_t* counts,
                                   std::int64_t stride) {
  const Pooled<std::int32_t> sample(space, sampled_nodes);
  std::int32_t* taken = sample.data();
  for_each(
      space, "sptc::spgemm::sample", sampled_nodes,
      KOKKOS_LAMBDA(std::int64_t i) { taken[i] = counts[i * stride]; });
  return sample.on_host(space);
}

Offsets offsets_of_rows(const Space& space, const Pooled<std::int32_t>& counts, int block) {
  const std::int32_t* count = counts.data();
  return offsets_of(
      space, "sptc::spgemm::offsets", counts.size() * block, KOKKOS_LAMBDA(std::int64_t row) {
        return count[static_cast<std::uint32_t>(row) / block] * block;
      });
}

int longest_of(const Space& space, const Pooled<std::int32_t>& counts) {
  const std::int32_t* count = counts.data();
  return reduce_over<Kokkos::Max, int>(
      space, "sptc::spgemm::longest", counts.size(),
      KOKKOS_LAMBDA(std::int64_t node, int& most) { most = larger(most, count[node]); });
}

Offsets pieces_of(const Space& space, const Pooled<std::int32_t>& counts, int capacity) {
  const std::int32_t* count = counts.data();
  return offsets_of(
      space, "sptc::spgemm::pieces", counts.size(),
      KOKKOS_LAMBDA(std::int64_t node) { return divide_up<std::int64_t>(count[node], capacity); });
}

}  // namespace

Product::Product(const Place& place, const Pattern& a, const Pattern& b, std::int64_t spare_bytes) {
  if (std::max({a.rows, b.rows, b.columns}) > INT32_MAX)
    throw std::length_error("sptc: a factor of a sparse product has 2^31 rows or columns");
  const int flaws = flaws_of(place.space, a, b);
  if ((flaws & not_ascending) != 0) {
    throw std::invalid_argument(
        "sptc: in a sparse product, the columns of the right factor must ascend within each row");
  }
  if (place.uses_kernels())
    block_ = (flaws & no_triples) == 0 ? 3 : (flaws & no_pairs) == 0 ? 2 : 1;
  counts_ = {place.space, a.rows / block_};
  if (place.uses_kernels()) {
    count_by_kernels(place, a, b, first_pass(place, a, b, spare_bytes));
  } else {
    share_rows(place.space, a.rows, [&](std::int64_t first, std::int64_t end) {
      count_on_host(a, b, first, end, counts_.data());
    });
  }
  offsets_ = offsets_of_rows(place.space, counts_, block_);
}

std::vector<int> Product::capacities() const {
  std::vector<int> all(passes_.size());
  std::transform(passes_.begin(), passes_.end(), all.begin(),
                 [](const Pass& pass) { return pass.capacity; });
  return all;
}

void Product::run(const Place& place, const Pattern& a, const Pattern& b, const Pass& pass,
                  std::int64_t stride) const {
  Symbolic task{a,
                b,
                block_,
                pass.nodes,
                pass.list.data(),
                stride,
                pass.capacity,
                0,
                0,
                counts_.data(),
                c_.own_offsets.data(),
                c_.own_indices.data(),
                pass.stash.data()};
  share_lanes(task);
  launch(place, "sptc::spgemm::symbolic", task);
}

/// Its sets are such that most of a sample fit. The count of multiplications would be a bound, but
/// in multigrid a loose one by a factor of ten or more.
Product::Pass Product::first_pass(const Place& place, const Pattern& a, const Pattern& b,
                                  std::int64_t spare_bytes) const {
  const std::int64_t nodes = counts_.size();
  if (nodes <= few_nodes) return {b.columns / block_ <= bitmap_bits ? 0 : largest_set, nodes};
  // Odd, so as not to keep to one face of a grid.
  const std::int64_t stride = (nodes / sampled_nodes - 1) | 1;
  run(place, a, b, {largest_set, sampled_nodes}, stride);
  std::vector<std::int32_t> sample = each_nth(place.space, counts_.data(), stride);
  if (std::count(sample.begin(), sample.end(), too_many) > sampled_nodes / 2) return {0, nodes};
  std::replace(sample.begin(), sample.end(), too_many, largest_set);
  const auto typical = sample.end() - sampled_nodes / 8;
  std::nth_element(sample.begin(), typical, sample.end());
  Pass pass{power_of_two(*typical, 8, largest_set), nodes};
  const int mean =
      std::accumulate(sample.begin(), sample.end(), 0) / static_cast<int>(sampled_nodes);
  if (pass.capacity <= 3 * mean * block_ * block_ && 4 * nodes * pass.capacity <= spare_bytes)
    pass.stash = {place.space, nodes * pass.capacity};
  return pass;
}

void Product::count_by_kernels(const Place& place, const Pattern& a, const Pattern& b, Pass pass) {
  while (true) {
    run(place, a, b, pass);
    passes_.push_back(pass);
    longest_ = longest_of(place.space, counts_);
    if (longest_ != too_many) return;
    const Pooled<std::int32_t> left = nodes_with_too_many(place.space, counts_);
    const bool takes_bitmap = pass.capacity == largest_set;
    pass = {takes_bitmap ? 0 : std::min(4 * pass.capacity, largest_set), left.size(), left};
  }
}

void Product::cut_into_pieces(const Space& space, const Pattern& b) {
  const int longest = std::max(longest_, 1);
  const PieceShape shape = piece_shape(b, c_.pattern, block_, longest);
  if (longest > shape.capacity) pieces_ = pieces_of(space, counts_, shape.capacity);
  numeric_.block = block_;
  numeric_.offsets = c_.own_offsets.data();
  numeric_.indices = c_.own_indices.data();
  numeric_.lanes = shape.lanes;
  numeric_.capacity = shape.capacity;
  numeric_.first_pieces = pieces_.at.data();
  numeric_.pieces = longest > shape.capacity ? pieces_.total : counts_.size();
}

const SharedCsr& Product::list_columns(const Place& place, const Pattern& a, const Pattern& b) {
  c_ = {place.space, offsets_, b.columns};
  if (place.uses_kernels()) {
    for (const Pass& pass : passes_) run(place, a, b, pass);
    cut_into_pieces(place.space, b);
  } else {
    share_rows(place.space, a.rows, [&](std::int64_t first, std::int64_t end) {
      list_on_host(a, b, first, end, c_.own_offsets.data(), c_.own_indices.data());
    });
  }
  passes_.clear();
  counts_ = {};
  return c_;
}

void Product::sum(const Place& place, const Csr& a, const Csr& b, double* values) const {
  if (!place.uses_kernels()) {
    return share_rows(place.space, a.pattern.rows, [&](std::int64_t first, std::int64_t end) {
      sum_on_host(a, b, c_.pattern, first, end, values);
    });
  }
  Numeric task = numeric_;
  task.a = a;
  task.b = b;
  task.values = values;
  launch(place, "sptc::spgemm::numeric", task);
}

SharedCsr Product::evaluate(const Place& place, const Csr& a, const Csr& b) const {
  SharedCsr c = c_;
  sum(place, a, b, c.new_values(place.space));
  return c;
}

SharedCsr multiply(const Place& place, const SharedCsr& a, const SharedCsr& b) {
  Product product(place, a.pattern, b.pattern);
  product.list_columns(place, a.pattern, b.pattern);
  return a.has_values() && b.has_values() ? product.evaluate(place, a, b) : product.pattern();
}

}  // namespace sptc::detail::spgemm
