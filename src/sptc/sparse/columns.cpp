#include <sptc/sparse/columns.hpp>

namespace sptc::detail {

/// A warp's worth of items takes two runs of 16 bytes in each of 32 rows, half of the rows at a
/// time. So both sides are read and written in whole sectors.
template <class Scalar, bool ToBlock>
struct Interleaving {
  static constexpr int run = 16 / sizeof(Scalar);
  struct alignas(16) Run {
    Array<Scalar, run> values;
  };

  std::int64_t rows;
  ColumnList columns;
  ColumnNumbers factors;
  Run* block;
  std::uint32_t runs;  ///< in a row

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto warp = static_cast<std::uint32_t>(i / 32);
    const std::uint32_t pairs = (runs + 1) / 2;
    const std::int64_t row = std::int64_t{warp / pairs} * 32 + i % 32 / 2;
    const auto own = static_cast<int>(warp % pairs * 2 + i % 2);
    if (own >= static_cast<int>(runs)) return;
    Array<Run, 2> held{};
    const auto in_block = [&] {
      SPTC_UNROLL
      for (int h = 0; h < 2; ++h) {
        if (row + 16 * h >= rows) break;
        Run& place = block[(row + 16 * h) * runs + own];
        (ToBlock ? place : held[h]) = ToBlock ? held[h] : place;
      }
    };
    if (!ToBlock) in_block();
    SPTC_UNROLL
    for (int k = 0; k < 2 * run; ++k) {
      const int column = own * run + k / 2;
      if (column >= columns.count || row + 16 * (k % 2) >= rows) continue;
      double& entry = columns.at[column][row + 16 * (k % 2)];
      Scalar& value = held[k % 2].values[k / 2];
      if (ToBlock) value = static_cast<Scalar>(factors[column] * entry);
      if (!ToBlock) entry = factors[column] * value;
    }
    if (ToBlock) in_block();
  }
};

/// Kokkos would put so large a body in constant memory, and wait for the last launch that did.
template <class Body>
void for_each_without_waiting(const Space& space, const char* label, std::int64_t count,
                              const Body& body) {
  const auto launch = [&](const auto& exec) {
    const Range<std::decay_t<decltype(exec)>> range(exec, 0, count);
    Kokkos::parallel_for(label,
                         Kokkos::Experimental::require(
                             range, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                         body);
  };
  std::visit(launch, space);
}

template <bool ToBlock>
void move_columns(const Space& space, std::int64_t rows, const ColumnList& columns, void* block,
                  int scalar_bytes, const ColumnNumbers* factors) {
  ColumnNumbers ones{};
  for (int c = 0; c < most_columns; ++c) ones[c] = 1;
  const auto run = [&](auto scalar) {
    using Body = Interleaving<decltype(scalar), ToBlock>;
    const auto runs = static_cast<std::uint32_t>(columns.width() / Body::run);
    for_each_without_waiting(space, "sptc::columns::interleave",
                             divide_up<std::int64_t>(rows, 32) * 32 * ((runs + 1) / 2),
                             Body{rows, columns, factors != nullptr ? *factors : ones,
                                  static_cast<typename Body::Run*>(block), runs});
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
