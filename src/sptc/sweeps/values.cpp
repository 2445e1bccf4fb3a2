#include <cfloat>

#include <sptc/sweeps/values.hpp>

namespace sptc::detail::sweeps {
namespace {

constexpr std::uint64_t unused_code = UINT64_MAX;
constexpr int most_probes = 16;
constexpr std::int64_t sampled_values = 4096;

/// Enters the number in the table if it is new. Negative if there is no room.
KOKKOS_FUNCTION int code_of(double value, std::uint64_t* table) {
  const auto bits = bit_cast<std::uint64_t>(as_result(value));
  const auto home = static_cast<int>((bits ^ bits >> 32) * 0x9E3779B97F4A7C15U >> 56);
  for (int probe = 0; probe < most_probes; ++probe) {
    const int code = (home + probe) % value_codes;
    std::uint64_t held = table[code];
    if (held == unused_code) held = Kokkos::atomic_compare_exchange(table + code, held, bits);
    if (held == unused_code || held == bits) return code;
  }
  return -1;
}

/// Of so many values, which are scattered over all unless there are `codes` to store.
bool all_have_codes(const Space& space, const Pooled<double>& all, std::int64_t count,
                    std::uint64_t* table, std::uint8_t* codes) {
  const double* values = all.data();
  const auto size = static_cast<std::uint64_t>(all.size());
  return sum_over(
             space, "sptc::sweep::codes", count,
             KOKKOS_LAMBDA(std::int64_t i, std::int64_t & failures) {
               const int code =
                   code_of(values[codes != nullptr ? i : i * 2654435761U % size], table);
               if (codes != nullptr) codes[i] = static_cast<std::uint8_t>(code);
               if (code < 0) ++failures;
             }) == 0;
}

bool round_to_floats(const Space& space, const Pooled<double>& all, float* floats) {
  const double* values = all.data();
  return sum_over(
             space, "sptc::sweep::round", all.size(),
             KOKKOS_LAMBDA(std::int64_t e, std::int64_t & failures) {
               const double size = fabs(values[e]);
               const bool fits = size == 0 || (size >= FLT_MIN && size <= FLT_MAX);
               floats[e] = fits ? static_cast<float>(values[e]) : 0;
               if (!fits) ++failures;
             }) == 0;
}

}  // namespace

double* StoredValues::open(const Space& space, std::int64_t count) {
  codes_ = {};
  floats_ = {};
  has_tried_floats_ = false;
  if (doubles_.data() == nullptr) doubles_ = {space, count};
  return doubles_.data();
}

/// The sample spares most matrices the pass, and the others the atomics in it.
void StoredValues::settle(const Space& space) {
  const std::int64_t count = doubles_.size();
  table_ = {space, std::vector<std::uint64_t>(value_codes, unused_code)};
  if (!all_have_codes(space, doubles_, std::min(count, sampled_values), table_.data(), nullptr))
    return;
  const Pooled<std::uint8_t> codes(space, count);
  if (!all_have_codes(space, doubles_, count, table_.data(), codes.data())) return;
  codes_ = codes;
  doubles_ = {};
}

void StoredValues::allow_floats(const Space& space, bool allowed) {
  allows_floats_ = allowed;
  if (!allowed || codes_.data() != nullptr || std::exchange(has_tried_floats_, true)) return;
  const Pooled<float> floats(space, doubles_.size());
  if (round_to_floats(space, doubles_, floats.data())) floats_ = floats;
}

Values StoredValues::view() const {
  if (codes_.data() != nullptr)
    return {codes_.data(), 1, reinterpret_cast<const double*>(table_.data())};
  if (allows_floats_ && floats_.data() != nullptr) return {floats_.data(), 4};
  return {doubles_.data(), 8};
}

}  // namespace sptc::detail::sweeps
