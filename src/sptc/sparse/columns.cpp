#include <sptc/sparse/columns.hpp>

namespace sptc::detail {

/// An item takes four columns of a row, and a warp's worth of them 32 rows. So both sides are read
/// and written in whole sectors.
template <class Scalar, bool ToBlock>
struct Interleaving {
  struct alignas(16) Four {
    Array<Scalar, 4> values;
  };

  std::int64_t rows;
  ColumnList columns;
  ColumnNumbers factors;
  Four* block;
  std::uint32_t fours;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto warp = static_cast<std::uint32_t>(i / 32);
    const std::int64_t row = std::int64_t{warp / fours} * 32 + i % 32;
    const auto first = static_cast<int>(warp % fours * 4);
    if (row >= rows) return;
    Four& place = block[row * fours + first / 4];
    Four four = ToBlock ? Four{} : place;
    SPTC_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (first + k >= columns.count) break;
      double& entry = columns.at[first + k][row];
      if (ToBlock) four.values[k] = static_cast<Scalar>(factors[first + k] * entry);
      if (!ToBlock) entry = factors[first + k] * four.values[k];
    }
    if (ToBlock) place = four;
  }
};

template <bool ToBlock>
void move_columns(const Space& space, std::int64_t rows, const ColumnList& columns, void* block,
                  int scalar_bytes, const ColumnNumbers* factors) {
  ColumnNumbers ones{};
  for (int c = 0; c < most_columns; ++c) ones[c] = 1;
  const auto fours = static_cast<std::uint32_t>(columns.width() / 4);
  const auto run = [&](auto scalar) {
    using Body = Interleaving<decltype(scalar), ToBlock>;
    for_each(space, "sptc::columns::interleave", divide_up<std::int64_t>(rows, 32) * 32 * fours,
             Body{rows, columns, factors != nullptr ? *factors : ones,
                  static_cast<typename Body::Four*>(block), fours});
  };
  scalar_bytes == 8 ? run(double{}) : run(float{});
}

void interleave(const Space& space, std::int64_t rows, const ColumnList& from, void* block,
                int scalar_bytes, const ColumnNumbers* factors) {
  move_columns<true>(space, rows, from, block, scalar_bytes, factors);
}

void separate(const Space& space, std::int64_t rows, const void* block, int scalar_bytes,
              const ColumnList& to, const ColumnNumbers* factors) {
  move_columns<false>(space, rows, to, const_cast<void*>(block), scalar_bytes, factors);
}

void copy_columns(const Space& space, std::int64_t rows, const ColumnList& from,
                  const ColumnList& to, const double* weights) {
  for_each(
      space, "sptc::columns::copy", rows * from.count, KOKKOS_LAMBDA(std::int64_t i) {
        const auto column = static_cast<int>(i / rows);
        const std::int64_t row = i % rows;
        to.at[column][row] = (weights != nullptr ? weights[row] : 1) * from.at[column][row];
      });
}

/// Each round leaves one number of every 64, further on in the spare array.
ColumnNumbers largest_magnitudes(const Space& space, std::int64_t rows, const ColumnList& columns,
                                 void* spare) {
  ColumnNumbers found{};
  if (rows == 0) return found;
  ColumnList from = columns;
  auto* to = static_cast<double*>(spare);
  std::int64_t length = rows;
  do {
    const std::int64_t parts = divide_up<std::int64_t>(length, 64);
    for_each(
        space, "sptc::columns::largest", parts * from.count, KOKKOS_LAMBDA(std::int64_t i) {
          const double* column = from.at[static_cast<int>(i / parts)];
          double most = 0;
          for (std::int64_t row = i % parts; row < length; row += parts)
            most = fmax(most, fabs(column[row]));
          to[i] = most;
        });
    from = {to, parts, from.count};
    to += parts * from.count;
    length = parts;
  } while (length > 1);
  copy_to_host(space, &found[0], from.at[0], 8 * std::int64_t{from.count});
  return found;
}

}  // namespace sptc::detail
