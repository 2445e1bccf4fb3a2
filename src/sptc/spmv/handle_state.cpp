#include <sptc/spmv/handle_state.hpp>

#include <stdexcept>
#include <string_view>
#include <tuple>

#include <sptc/spmv.hpp>

namespace sptc::detail {
namespace {

std::string shape(std::int64_t rows, std::int64_t columns) {
  return std::to_string(rows) + " x " + std::to_string(columns);
}

bool overlap(const VectorShape& x, const VectorShape& y) {
  if (x.rows * x.columns == 0 || y.rows * y.columns == 0) return false;
  const auto x_at = reinterpret_cast<std::uintptr_t>(x.data);
  const auto y_at = reinterpret_cast<std::uintptr_t>(y.data);
  // Strided Views may interleave without sharing an element; only their first elements are tested.
  return x_at < y_at + std::max<std::size_t>(y.contiguous_bytes, 1) &&
         y_at < x_at + std::max<std::size_t>(x.contiguous_bytes, 1);
}

auto pattern_of(const MatrixKey& key) {
  return std::tie(key.rows, key.columns, key.entries, key.offsets, key.indices);
}

}  // namespace

bool check_call(const char* mode, const MatrixKey& matrix, const VectorShape& x,
                const VectorShape& y) {
  const std::string_view text = mode != nullptr ? mode : "";
  if (text.find_first_of("NTCH") != 0) {
    throw std::invalid_argument("sptc::spmv: unknown mode '" + std::string(text) +
                                "'; the valid modes are N, T, C and H");
  }
  const bool transposed = text[0] == 'T' || text[0] == 'H';
  if (x.rows != (transposed ? matrix.rows : matrix.columns) ||
      y.rows != (transposed ? matrix.columns : matrix.rows) || x.columns != y.columns) {
    throw std::invalid_argument("sptc::spmv: the shapes do not agree: A is " +
                                shape(matrix.rows, matrix.columns) + " in mode " + text[0] +
                                ", x is " + shape(x.rows, x.columns) + " and y is " +
                                shape(y.rows, y.columns));
  }
  if (overlap(x, y)) throw std::invalid_argument("sptc::spmv: x and y overlap");
  return transposed;
}

HandleState::HandleState(Options options)
    : slots_{{{{options, false}, {}},
              {{options, true}, {}},
              {{options, false}, {}},
              {{options, true}, {}}}} {}

void HandleState::values_changed(bool other_array) {
#ifdef KOKKOS_ENABLE_CUDA
  // cuSPARSE keeps only the values' address, whereas other libraries may keep a copy.
  const bool forgets = other_array || space_ != typeid(Kokkos::Cuda);
#else
  const bool forgets = true;
  static_cast<void>(other_array);
#endif
  for (Slot& slot : slots_) {
    slot.plan.values_changed();
    if (forgets) slot.kokkos_kernels.reset();
  }
}

void HandleState::pattern_changed() {
  for (Slot& slot : slots_) {
    slot.plan.pattern_changed();
    slot.kokkos_kernels.reset();
  }
}

bool HandleState::attach(const MatrixKey& key, std::type_index space) {
  if (pattern_of(key) != pattern_of(key_) || space != space_) {
    pattern_changed();
  } else if (key.values != key_.values) {
    values_changed(true);
  } else {
    return false;
  }
  key_ = key;
  space_ = space;
  return true;
}

HandleState::Slot& HandleState::select(bool transposed, bool served) {
  latest_ = (transposed ? 1 : 0) + (served ? 0 : 2);
  return slots_[latest_];
}

HandleState& state_of(SpmvHandle* handle) {
  if (handle == nullptr) throw std::invalid_argument("sptc::spmv: the handle is null");
  return handle->state_;
}

}  // namespace sptc::detail
