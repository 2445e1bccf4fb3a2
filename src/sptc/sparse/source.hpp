// What the scalar formats share of one matrix: its checked rows, and the means to examine them.
#pragma once

#include <optional>
#include <utility>

#include <sptc/core/executor.hpp>
#include <sptc/sparse/format.hpp>
#include <sptc/sparse/narrowing.hpp>
#include <sptc/sparse/oriented.hpp>
#include <sptc/sparse/rows.hpp>

namespace sptc::detail {

/// A few numbers, on which all threads of a kernel agree by atomics.
using Tally = Array<unsigned, 5>;

/// Several arrays in one allocation, since on a GPU each costs as much as a product.
template <class Exec>
class Arena {
 public:
  /// `lay_out(arena)` takes the arrays. It is called twice, first to find the size.
  template <class LayOut>
  void allocate(const Exec& exec, const char* label, const LayOut& lay_out) {
    *this = {};
    lay_out(*this);
    memory_ = uninitialized<char>(exec, label, std::exchange(used_, 0));
    lay_out(*this);
  }

  template <class T = char>
  T* take(std::int64_t count) {
    constexpr std::int64_t line = 128;
    char* first = memory_.data() == nullptr ? nullptr : memory_.data() + used_;
    used_ += divide_up<std::int64_t>(count * sizeof(T), line) * line;
    return reinterpret_cast<T*>(first);
  }

  std::int64_t bytes() const { return used_; }

 private:
  Buffer<char, Exec> memory_;
  std::int64_t used_ = 0;
};

template <class Exec>
class Source {
 public:
  /// The request's own, made at the first call.
  static std::shared_ptr<Source> of(Request& request);
  explicit Source(const Request& request);

  /// Of a matrix with the pattern that it was made from.
  Rows rows(const Csr& matrix) const;
  /// After this, the rows of a transpose have no columns.
  void drop_columns();
  /// Examines the values, unless they are the request's and it already has.
  Narrowing narrowing(const Exec& exec, const Csr* changed = nullptr, int least_bytes = 2);

  /// Zeroes the tally, and gives its address for a kernel.
  unsigned* start_tally(const Exec& exec) const;
  /// Waits.
  Tally read_tally(const Exec& exec) const;

  Executor executor(const Exec& exec) const;
  std::int64_t bytes() const;

  const Csr original;  ///< valid until the format is built
  const Precision precision;
  const bool emulated;
  /// Whether kernels will take several vectors at once. A CPU takes them one by one.
  const bool several;
  /// Whether they were asked of a CPU, which then goes through a GPU's slices lane by lane.
  const bool several_on_cpu;

 private:
  Oriented<Exec> oriented_;
  Buffer<unsigned, Exec> tally_;
  std::optional<ValueRange> range_;
};

/// Reads what other threads may be changing.
template <class T>
KOKKOS_FUNCTION T peek(const T* address) {
  return *static_cast<const volatile T*>(address);
}

/// Few threads get as far as the atomic.
KOKKOS_INLINE_FUNCTION void raise_to(unsigned* most, unsigned value) {
  if (value > peek(most)) Kokkos::atomic_fetch_max(most, value);
}

/// Copies the values in the order of the rows, and in their own type.
template <class Exec>
void gather_values(const Exec& exec, const Rows& rows, void* to) {
  for_each(
      exec, "sptc::spmv::values", rows.pattern.entries, KOKKOS_LAMBDA(std::int64_t e) {
        if (rows.values.wide()) {
          static_cast<double*>(to)[e] = rows.value(e);
        } else {
          static_cast<float*>(to)[e] = static_cast<float>(rows.value(e));
        }
      });
}

/// Makes the format of the request's execution space.
template <template <class> class Kind>
std::unique_ptr<Format> make_format(Request& request) {
  return std::visit(
      [&](const auto& exec) -> std::unique_ptr<Format> {
        return std::make_unique<Kind<std::decay_t<decltype(exec)>>>(exec, request);
      },
      request.space);
}

}  // namespace sptc::detail
