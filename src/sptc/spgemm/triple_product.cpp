#include <sptc/spgemm/triple_product.hpp>

namespace sptc::detail::spgemm {
namespace {

/// Of a product in between: an index and a value, and for each row an offset, a count and a piece.
constexpr std::int64_t bytes_of_index = 4;
constexpr std::int64_t bytes_of_entry = bytes_of_index + 8;
constexpr std::int64_t bytes_of_row = 20;

const void* element_at(const IndexArray& array, std::int64_t i) {
  return static_cast<const char*>(array.data()) + i * array.element_bytes();
}

std::int64_t offset_on_host(const Space& space, const Pattern& a, std::int64_t row) {
  std::int64_t wide = 0;
  std::int32_t narrow = 0;
  copy_to_host(space, a.offsets.wide() ? static_cast<void*>(&wide) : &narrow,
               element_at(a.offsets, row), a.offsets.element_bytes());
  return wide + narrow;
}

/// Puts a slab's pattern into the whole, after so many rows and entries.
void append(const Space& space, const Pattern& part, std::int64_t rows, std::int64_t entries,
            const SharedCsr& whole) {
  std::int64_t* offsets = whole.own_offsets.data() + rows;
  std::int32_t* indices = whole.own_indices.data() + entries;
  for_each(
      space, "sptc::spgemm::append", larger(part.rows + 1, part.entries),
      KOKKOS_LAMBDA(std::int64_t i) {
        if (i <= part.rows) offsets[i] = entries + part.offsets[i];
        if (i < part.entries) indices[i] = static_cast<std::int32_t>(part.indices[i]);
      });
}

}  // namespace

TripleProduct::TripleProduct(const Place& place, const Pattern& r, const Pattern& a,
                             const Pattern& p, std::int64_t work_bytes) {
  const std::int64_t between = right_.emplace(place, a, p, work_bytes / 2).offsets().total;
  const std::int64_t for_rows = a.rows * bytes_of_row;
  const bool pattern_fits = between * bytes_of_index + for_rows <= work_bytes;
  if (pattern_fits) {
    const Pattern& ap = right_->list_columns(place, a, p).pattern;
    c_ = whole_.emplace(place, r, ap).list_columns(place, r, ap);
    if (between * bytes_of_entry + for_rows <= work_bytes + bytes_of_csr(c_.pattern)) return;
  }
  right_.reset();
  whole_.reset();
  cut(place, r, a, work_bytes);
  if (!pattern_fits) {
    list_by_slabs(place, r, a, p);
    return;
  }
  for (Cut& each : cuts_) each.in_c = offset_on_host(place.space, c_.pattern, each.row);
}

void TripleProduct::list_by_slabs(const Place& place, const Pattern& r, const Pattern& a,
                                  const Pattern& p) {
  std::vector<SharedCsr> parts;
  for (std::size_t s = 0; s + 1 < cuts_.size(); ++s) {
    const SharedCsr left = multiply(place, SharedCsr(slab({r, {}}, s)), SharedCsr({a, {}}));
    parts.push_back(multiply(place, left, SharedCsr({p, {}})));
    cuts_[s + 1].in_c = cuts_[s].in_c + parts.back().pattern.entries;
  }
  c_ = {place.space, {{place.space, r.rows + 1}, cuts_.back().in_c}, p.columns};
  for (std::size_t s = 0; s < parts.size(); ++s)
    append(place.space, parts[s].pattern, cuts_[s].row, cuts_[s].in_c, c_);
}

void TripleProduct::cut(const Place& place, const Pattern& r, const Pattern& a,
                        std::int64_t work_bytes) {
  const std::vector<std::int64_t> before =
      Product(place, r, a, 0).offsets().at.on_host(place.space);
  // Even without rows there is a slab, which writes C's one offset.
  cuts_.assign(r.rows == 0 ? 2 : 1, {0, 0});
  for (std::int64_t first = 0, end = 0; first < r.rows; first = end) {
    const auto bytes = [&](std::int64_t last) {
      return (before[last] - before[first]) * bytes_of_entry + (last - first) * bytes_of_row;
    };
    for (end = first + 1; end < r.rows && bytes(end + 1) <= work_bytes;) ++end;
    // So that blocks stay whole.
    if (end < r.rows && end - first > 6) end -= end % 6;
    cuts_.push_back({end, offset_on_host(place.space, r, end)});
  }
}

Csr TripleProduct::slab(const Csr& r, std::size_t number) const {
  const Cut& from = cuts_[number];
  const Cut& to = cuts_[number + 1];
  const void* offsets = element_at(r.pattern.offsets, from.row);
  Csr part = r;
  part.pattern.rows = to.row - from.row;
  part.pattern.entries = to.in_r - from.in_r;
  part.pattern.offsets = r.pattern.offsets.wide()
                             ? IndexArray(static_cast<const std::int64_t*>(offsets))
                             : IndexArray(static_cast<const std::int32_t*>(offsets));
  return part;
}

SharedCsr TripleProduct::sum(const Place& place, const Csr& r, const Csr& a, const Csr& p,
                             double* values) const {
  if (whole_) {
    SharedCsr ap = right_->evaluate(place, a, p);
    whole_->sum(place, r, ap, values);
    return ap;
  }
  for (std::size_t s = 0; s + 1 < cuts_.size(); ++s) {
    const SharedCsr left = multiply(place, SharedCsr(slab(r, s)), SharedCsr(a));
    Product product(place, left.pattern, p.pattern);
    product.list_columns(place, left.pattern, p.pattern);
    product.sum(place, left, p, values + cuts_[s].in_c);
  }
  return {};
}

}  // namespace sptc::detail::spgemm
