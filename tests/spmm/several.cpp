#include "spmm/several.hpp"

#include <sptc/product/spmv_chooser.hpp>
#include <sptc/spmv.hpp>

#include "support/reference.hpp"

namespace test {
namespace {

/// Columns in one array, as a Storage says.
struct Flat {
  std::int64_t rows;
  std::int64_t count;
  Storage storage;

  std::int64_t row_stride() const { return storage.by_columns ? 1 : count + storage.padding; }
  std::int64_t column_stride() const { return storage.by_columns ? rows + storage.padding : 1; }
  std::int64_t at(std::int64_t row, std::int64_t column) const {
    return storage.offset + row * row_stride() + column * column_stride();
  }

  Vector pack(const Columns& columns, double filler) const {
    // No longer than it must be, so that a sanitizer sees any access beyond the last element.
    Vector flat(rows == 0 ? storage.offset : at(rows - 1, count - 1) + 1, filler);
    for (std::int64_t c = 0; c < count; ++c) {
      for (std::int64_t r = 0; r < rows; ++r) flat[at(r, c)] = columns[c][r];
    }
    return flat;
  }

  template <class View>
  auto view_of(const View& flat) const {
    using Strided =
        Kokkos::View<typename View::value_type**, Kokkos::LayoutStride, typename View::device_type>;
    return Strided(flat.data() + storage.offset,
                   Kokkos::LayoutStride(rows, row_stride(), count, column_stride()));
  }
};

template <class Scalar, class Element, class Exec>
SeveralOutcome run(const Exec& exec, const Matrix& A, const Columns& x, const SeveralCall& call) {
  using Device = Kokkos::Device<Exec, typename Exec::memory_space>;
  using Crs = KokkosSparse::CrsMatrix<Scalar, int, Device, void, int>;
  const bool transposed = *call.mode == 'T';
  const auto count = static_cast<std::int64_t>(x.size());
  const Flat in{transposed ? A.rows : A.columns, count, call.x_storage};
  const Flat out{transposed ? A.columns : A.rows, count, call.y_storage};
  Columns y = call.y.empty() ? Columns(count, Vector(out.rows, NAN)) : call.y;
  const Vector x_values = in.pack(x, NAN);
  const auto x_flat = to_view<Element>(exec, std::vector<Scalar>(x_values.begin(), x_values.end()));
  const auto y_flat = to_view<Scalar>(exec, out.pack(y, 99));
  const auto crs = sptc::detail::to_crs_matrix<Crs>(A, "test");
  sptc::SpmvHandle handle(call.options);
  const auto product = [&] {
    sptc::spmv(exec, &handle, call.mode, call.alpha, crs, in.view_of(x_flat), call.beta,
               out.view_of(y_flat));
  };
  product();
  if (!call.new_values.empty()) {
    Kokkos::deep_copy(crs.values, to_view<Scalar>(exec, call.new_values));
    handle.refresh();
    product();
  }
  Vector flat = to_vector(y_flat);
  for (std::int64_t c = 0; c < count; ++c) {
    for (std::int64_t r = 0; r < out.rows; ++r) y[c][r] = std::exchange(flat[out.at(r, c)], 99);
  }
  EXPECT_EQ(flat, Vector(flat.size(), 99)) << "the padding of y was written to";
  return {y, handle.report()};
}

}  // namespace

bool runs_at(Place place, sptc::Method method) {
  const auto runs_on = sptc::detail::own_methods().at(method).runs_on;
  return place != Place::gpu || runs_on == nullptr ||
         runs_on(sptc::detail::device_of(Kokkos::DefaultExecutionSpace()).capability);
}

SeveralOutcome multiply_several(const Matrix& A, const Columns& x, const SeveralCall& call) {
  return with_space(call.place, [&](auto exec) {
    if (call.types == Types::doubles) return run<double, double>(exec, A, x, call);
    if (call.types == Types::floats) return run<float, float>(exec, A, x, call);
    return run<float, sptc::Half>(exec, A, x, call);
  });
}

sptc::Report expect_contract(Matrix A, Columns x, const SeveralCall& call) {
  const bool single = call.types != Types::doubles;
  for (Vector& column : x) {
    for (double& value : column) {
      if (single) value = static_cast<float>(value);
      if (call.types == Types::half_x) value = sptc::Half(static_cast<float>(value));
    }
  }
  for (double& value : A.values) value = single ? static_cast<float>(value) : value;
  const SeveralOutcome outcome = multiply_several(A, x, call);
  if (!call.new_values.empty()) A.values = call.new_values;
  if (*call.mode == 'T') A = transpose(A);
  const sptc::Precision precision = sptc::detail::resolve(call.options.precision, single ? 4 : 8);
  for (std::size_t c = 0; c < x.size(); ++c) {
    const auto kept =
        keeps_contract(A, x[c], outcome.y[c], precision, single ? 0x1p-126 : 0x1p-1022);
    EXPECT_TRUE(kept) << "column " << c << " of " << x.size() << ", by "
                      << (call.x_storage.by_columns ? "columns" : "rows");
    if (!kept) break;
  }
  return outcome.report;
}

}  // namespace test
