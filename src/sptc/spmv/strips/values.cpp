// Takes the CSR values into the records, through the stored map: the whole of a refresh.
#include <sptc/core/scaling.hpp>
#include <sptc/mma/precision.hpp>
#include <sptc/spmv/strips/matrix.hpp>

namespace sptc::detail::strips {
namespace {

/// Rows whose exponents differ by no more than this share the largest, which spares loading them.
/// The underflow term in docs/guide/accuracy.md allows for it.
constexpr int shared_exponent_spread = 6;
/// For a lane whose row has no finite, non-zero entry, and so is content with any exponent.
constexpr int any_exponent = INT16_MIN;

/// Leaves each row's exponent with its tile's last step, at the lane that ends with the row's sum.
/// Each lane of a long row finds the exponent of its own entries.
template <class Exec>
void find_row_exponents(const Exec& exec, ValueArray values, const Matrix<Exec>& m) {
  const int least =
      values.wide() ? Exponents<double>::least_excess : Exponents<float>::least_excess;
  for_each(
      exec, "sptc::strips::row_exponents", m.tile_count() * warp_size,
      KOKKOS_LAMBDA(std::int64_t i) {
        const auto lane = static_cast<int>(i % warp_size);
        const std::int64_t end = m.tile_steps.at(i / warp_size + 1);
        const Step last = m.steps(end - 1);
        const int lanes = last.kind() == Kind::medium_strips ? 4 : 1;
        const int row = lane % lanes;
        int exponent = any_exponent;
        for (std::int64_t step = m.tile_steps.at(i / warp_size); step < end && row < last.height();
             ++step) {
          for (int k = 0; k < m.steps(step).slots() * lanes; ++k) {
            const std::int64_t source =
                m.sources.array()[m.source_at(step, row, k / lanes, lane - row + k % lanes)];
            const double value = source < 0 ? 0 : values[source];
            if (value == 0 || value - value != 0) continue;
            const int excess = Exponents<double>::excess(Exponents<double>::key(value));
            exponent = larger(exponent, larger(excess, least));
          }
        }
        m.exponents((end - 1) * warp_size + lane) = static_cast<std::int16_t>(exponent);
      });
}

/// Returns the number of tiles whose rows keep their own exponents.
template <class Exec>
std::int64_t share_exponents(const Exec& exec, const Matrix<Exec>& m) {
  return sum_over(
      exec, "sptc::strips::share_exponents", m.tile_count(),
      KOKKOS_LAMBDA(std::int64_t tile, std::int64_t & mixed_tiles) {
        const std::int64_t last = m.tile_steps.at(tile + 1) - 1;
        std::int16_t* exponents = &m.exponents(last * warp_size);
        int low = INT16_MAX;
        int high = any_exponent;
        for (int lane = 0; lane < warp_size; ++lane) {
          if (exponents[lane] != any_exponent) low = smaller<int>(low, exponents[lane]);
          high = larger<int>(high, exponents[lane]);
        }
        const bool mixed = !m.steps(last).is_long() && high - low > shared_exponent_spread;
        const auto shared = static_cast<std::int16_t>(high == any_exponent ? 0 : high);
        for (int lane = 0; lane < warp_size; ++lane) {
          if (!mixed || exponents[lane] == any_exponent) exponents[lane] = shared;
        }
        m.steps(last).set(Step::mixed, mixed);
        m.steps(last).set_exponent(shared);
        if (mixed) ++mixed_tiles;
      });
}

/// Returns the number of values that became zero.
template <class Input, class Exec>
std::int64_t store_values(const Exec& exec, ValueArray values, const Matrix<Exec>& m) {
  using Element = typename Input::Element;
  return sum_over(
      exec, "sptc::strips::store_values", m.tile_steps.total * warp_size,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & underflows) {
        const std::int64_t number = i / warp_size;
        const auto lane = static_cast<int>(i % warp_size);
        const Step step = m.steps(number);
        const int place = m.sparse && step.kind() == Kind::short_rows ? sparse_order(lane) : lane;
        std::int64_t last = number;
        while (m.scaled() && !m.steps(last).is(Step::last)) ++last;
        for (int row = 0; row < step.height(); ++row) {
          const int owner = step.kind() == Kind::medium_strips ? lane - lane % 4 + row : lane;
          const double factor =
              m.scaled() ? Exponents<double>::power(-m.exponents(last * warp_size + owner)) : 1;
          unsigned char* to = m.record(step) + values_at(step.slots(), row, sizeof(Element));
          for (int slot = 0; slot < step.slots(); ++slot) {
            const std::int64_t source = m.sources.array()[m.source_at(number, row, slot, lane)];
            double value = source < 0 ? 0 : values[source];
            if (source >= 0 && value == 0) value = -0.0;
            const Element element = Input::narrow(static_cast<typename Input::Sum>(value * factor));
            if (value != 0 && Input::widen(element) == 0) ++underflows;
            *reinterpret_cast<Element*>(
                to + element_at(step.slots(), slot, place, sizeof(Element))) = element;
          }
        }
      });
}

}  // namespace

template <class Exec>
void write_values(const Exec& exec, ValueArray values, Matrix<Exec>& m) {
  if (m.scaled()) {
    find_row_exponents(exec, values, m);
    m.mixed_tiles = share_exponents(exec, m);
  }
  mma::with_input(m.precision, [&](auto input) {
    m.underflows = store_values<decltype(input)>(exec, values, m);
  });
}

#define SPTC_INSTANTIATE(Exec) template void write_values(const Exec&, ValueArray, Matrix<Exec>&);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE)

}  // namespace sptc::detail::strips
