#include <sptc/multigrid/block_matrix.hpp>

#include <sptc/product/methods.hpp>
#include <sptc/sparse/transpose.hpp>

namespace sptc::detail::multigrid {

template <class Scalar>
struct PlainBlockProduct {
  Csr a;
  BlockOperands operands;
  bool adds;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t row = i / operands.width;
    const Scalar* x = static_cast<const Scalar*>(operands.x) + i % operands.width;
    Scalar* y = static_cast<Scalar*>(operands.y) + i;
    const std::int64_t begin = a.pattern.offsets[row];
    const std::int64_t end = a.pattern.offsets[row + 1];
    if (adds && begin == end) return;
    Scalar sum = 0;
    for (std::int64_t e = begin; e < end; ++e)
      sum +=
          static_cast<const Scalar*>(a.values.data())[e] * x[a.pattern.indices[e] * operands.width];
    *y = adds ? *y + sum : sum;
  }
};

SharedCsr own_copy(const Space& space, const Csr& matrix) {
  const Csr a = matrix;
  SharedCsr copy(space, {{space, a.pattern.rows + 1}, a.pattern.entries}, a.pattern.columns);
  std::int64_t* offsets = copy.own_offsets.data();
  std::int32_t* indices = copy.own_indices.data();
  double* values = copy.new_values(space);
  for_each(
      space, "sptc::block::copy", larger(a.pattern.rows + 1, a.pattern.entries),
      KOKKOS_LAMBDA(std::int64_t i) {
        if (i <= a.pattern.rows) offsets[i] = a.pattern.offsets[i];
        if (i >= a.pattern.entries) return;
        indices[i] = static_cast<std::int32_t>(a.pattern.indices[i]);
        values[i] = a.values[i];
      });
  return copy;
}

namespace {

Operands as_spmm(const BlockOperands& block, int bytes, bool adds) {
  const Strides strides{block.width, 1};
  return {1, block.x, adds ? 1.0 : 0.0, block.y, block.y, {block.width, bytes, strides, strides}};
}

}  // namespace

BlockMatrix::BlockMatrix(const Space& space, const Csr& matrix, bool transposed,
                         const Storage& storage, int width, Method method)
    : rows_(transposed ? Transpose(space, matrix.pattern).with(space, matrix.values)
                       : own_copy(space, matrix)),
      stored_(stored_values(space, rows_, storage)) {
  if (stored_.memory) {
    wait_for(space);
    rows_.drop_values();
  }
  report_.method = Method::csr;
  report_.precision = resolve(Precision::native, storage.scalar_bytes);
  if (method != Method::csr && !is_spmm_only(method)) method = Method::automatic;
  const bool only_rounds =
      stored_.in_halves ||
      (is_spmm_only(method) && own_methods().at(method).highest_precision > report_.precision);
  if (method != Method::csr)
    exact_ = build(space, only_rounds ? Method::automatic : method, report_.precision, width);
  if (stored_.in_halves && method != Method::csr && method != Method::rows)
    rounding_ = build(space, method, Precision::f16, width);
  wait_for(space);
}

std::unique_ptr<Format> BlockMatrix::build(const Space& space, Method method, Precision precision,
                                           int width) {
  const Csr held{rows_.pattern, stored_.values};
  const Device device = std::visit([](const auto& exec) { return device_of(exec); }, space);
  Operands operands = as_spmm({width, nullptr, nullptr}, held.values.element_bytes(), false);
  Request request{space, held, false, precision, is_forced(method)};
  request.vectors = operands.vectors;
  Choice choice{Method::csr, ""};
  auto format =
      build_chosen(method, request, problem_of(held, false, device, request.vectors), choice);
  if (!format) return nullptr;
  format->reserve(space, operands);
  report_.method = choice.method;
  format->describe(report_);
  return format;
}

void BlockMatrix::apply(const Space& space, const BlockOperands& operands, bool adds) const {
  const Csr held{rows_.pattern, stored_.values};
  const int bytes = held.values.element_bytes();
  if (const Format* format = operands.may_round && rounding_ ? rounding_.get() : exact_.get())
    return format->apply(space, as_spmm(operands, bytes, adds));
  const auto run = [&](auto scalar) {
    for_each(space, "sptc::block::plain", held.pattern.rows * operands.width,
             PlainBlockProduct<decltype(scalar)>{held, operands, adds});
  };
  bytes == 8 ? run(double{}) : run(float{});
}

}  // namespace sptc::detail::multigrid
