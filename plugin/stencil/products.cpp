// Products with a stencilsptc matrix: the halo travels while the interior is worked out.
#include <petsc/private/vecimpl.h>

#include <algorithm>

#include "aij/block_product.hpp"
#include "aij/check.hpp"
#include "petsc/ranks.hpp"
#include "report/events.hpp"
#include "report/narrowing.hpp"
#include "report/summary.hpp"
#include "stencil/operations.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

using detail::stencil::FormatPays;

/// A product runs on the host if any vector must stay there, or if this rank has no GPU or no room.
PetscErrorCode find_place(std::initializer_list<Vec> vectors, bool* on_gpu) {
  std::string obstacle;

  PetscFunctionBegin;
  *on_gpu = true;
  for (Vec v : vectors) {
    if (v != nullptr && *on_gpu) PetscCall(may_stay_on_gpu(v, on_gpu));
  }
  if (*on_gpu) PetscCall(try_to_start(true, &obstacle));
  *on_gpu = *on_gpu && obstacle.empty();
  if (*on_gpu) PetscCall(reserve_on_gpu(vectors, on_gpu));
  PetscFunctionReturn(PETSC_SUCCESS);
}

struct Request {
  bool transposed = false;
  bool on_gpu = false;
  double step = 0;
  Polynomial polynomial{};
  bool may_round = true;

  int degree() const { return static_cast<int>(polynomial.coefficients.size()) - 1; }
};

/// The entries that the product multiplies by, if they are not the matrix's own.
PetscErrorCode derive_entries(Mat A, const Request& request, std::optional<Entries>* derived) {
  const StencilMatrix& matrix = stencil_of(A);

  PetscFunctionBegin;
  if (request.transposed) PetscCall(transposed_entries(A, &derived->emplace()));
  if (request.degree() == 1) PetscFunctionReturn(PETSC_SUCCESS);
  Entries& step = derived->emplace(euler_step(matrix, request.step));
  PetscCall(extend(A, detail::grid::shifted({}, reach_of(step), request.degree() - 1), &step));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void build(StencilMatrix& matrix, const Entries& entries, const Request& request,
           const Options& options, const Executor& executor, ReadyProduct& ready) {
  const Layout& layout = matrix.grid.layout;
  ready.format_pays = FormatPays::never;
  if (request.on_gpu && request.degree() == 1 && sizeof(PetscReal) == sizeof(double) &&
      detail::stencil::is_plain(options, sizeof(PetscReal))) {
    const detail::stencil::TermGroups groups(layout, entries, layout.owned());
    ready.format_pays = when_a_format_pays(layout, entries, groups);
    ready.stored = groups.describe();
  }
  if (ready.format_pays == FormatPays::always)
    ready.format.emplace(space_of(true), layout, entries);
  const bool has_format = ready.is_ready();
  if (has_format && layout.partition.parts().count() == 1) return;
  const auto& product =
      ready.product.emplace(executor, layout, entries, request.polynomial, options,
                            static_cast<int>(sizeof(PetscReal)), !has_format);
  ready.exchange =
      &matrix.exchange(product.depth(), product.regions(), layout.fields, request.on_gpu);
}

PetscErrorCode get_product(Mat A, const Request& request, const Executor& executor,
                           ReadyProduct** found) {
  StencilMatrix& matrix = stencil_of(A);
  const MatOptions options{
      {matrix.options().method,
       request.may_round ? precision_in_force(matrix.options().precision) : Precision::native}};
  ReadyProduct& ready =
      matrix.products[{request.transposed, options.precision, request.on_gpu, request.degree()}];
  std::optional<Entries> derived;

  PetscFunctionBegin;
  *found = &ready;
  if (ready.is_ready() && ready.step == request.step &&
      ready.polynomial == request.polynomial.coefficients)
    PetscFunctionReturn(PETSC_SUCCESS);
  const double start = MPI_Wtime();
  ready.drop();
  PetscCall(derive_entries(A, request, &derived));
  const PetscErrorCode status = guarded([&] {
    build(matrix, derived ? *derived : matrix.entries, request, options, executor, ready);
  });
  if (status != PETSC_SUCCESS) ready.drop();
  PetscCall(status);
  ready.step = request.step;
  ready.polynomial = request.polynomial.coefficients;
  ready.report.setup_seconds += MPI_Wtime() - start;
  ++ready.report.analyses;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The format that does this product, if any.
PetscErrorCode find_format(Mat A, ReadyProduct& ready, bool with_dot, BlockFormat** format) {
  const StencilMatrix& matrix = stencil_of(A);
  const bool pays = ready.format_pays == FormatPays::always ||
                    (ready.format_pays == FormatPays::with_dot && with_dot);

  PetscFunctionBegin;
  if (pays && !ready.format)
    PetscCall(
        guarded([&] { ready.format.emplace(space_of(true), matrix.grid.layout, matrix.entries); }));
  *format = pays && ready.format->exists() ? &*ready.format : nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode overlap(Mat A, ReadyProduct& ready, const Executor& executor,
                       detail::stencil::Vectors vectors) {
  const bool with_dot = dot_request != nullptr && dot_request->matrix == A && A->rmap->size == 1;
  auto& product = ready.product;
  BlockFormat* format = nullptr;
  const auto interior = [&] {
    const std::int64_t parts = format != nullptr ? format->apply(space_of(true), vectors)
                                                 : product->interior(executor, vectors);
    if (with_dot) dot_request->count = parts;
  };
  const auto frame = [&](const Executor& side) {
    if (format == nullptr) product->frame(side, vectors, ready.exchange->ghosts());
  };

  PetscFunctionBegin;
  if (with_dot) vectors.dot_parts = dot_request->parts;
  PetscCall(find_format(A, ready, with_dot, &format));
  if ((format != nullptr && A->rmap->size == 1) ||
      (!product->has_frame() && ready.exchange->routes().receives.empty()))
    PetscFunctionReturn(logged(executor.gpu, interior));
  PetscCall(ready.exchange->run(comm_of(A), executor, vectors.x, interior, frame));
  if (format == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(logged(executor.gpu,
                   [&] { product->add_ghosts(executor, vectors, ready.exchange->ghosts()); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_stencil(Mat A, const Request& request,
                             const detail::stencil::Vectors& vectors) {
  const StencilMatrix& matrix = stencil_of(A);
  const Method method = matrix.options().method;

  PetscFunctionBegin;
  PetscCall(with_executor(request.on_gpu, [&](Executor& executor) {
    ReadyProduct* ready = nullptr;

    PetscFunctionBegin;
    executor.emulates = !executor.gpu && (method == Method::swapped || method == Method::banded);
    PetscCall(get_product(A, request, executor, &ready));
    PetscCall(overlap(A, *ready, executor, vectors));
    ready->report.products += request.degree();
    PetscFunctionReturn(PETSC_SUCCESS);
  }));
  PetscCall(log_flops(request.on_gpu, 2.0 * request.degree() *
                                          static_cast<double>(matrix.entries.size()) *
                                          static_cast<double>(matrix.grid.box.count())));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_on_arrays(Mat A, const Request& request,
                             const detail::stencil::Vectors& vectors) {
  return summarised_products(stencil_of(A), A, [&] {
    return during(Event::stencil_mult, [&] { return apply_stencil(A, request, vectors); });
  });
}

PetscErrorCode run_request(Mat A, Request request, double alpha, Vec x, double beta, Vec addend,
                           Vec y) {
  PetscFunctionBegin;
  PetscCall(find_place({x, addend, y}, &request.on_gpu));
  PetscCall(with_arrays(request.on_gpu, x, addend, y, [&](const Arrays& arrays) {
    return run_on_arrays(A, request, {alpha, arrays.x, beta, arrays.addend, arrays.y});
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode stencil_mult(Mat A, Vec x, Vec y) {
  return multiply(A, Transposed, 1, x, 0, nullptr, y);
}

template <bool Transposed>
PetscErrorCode stencil_mult_add(Mat A, Vec x, Vec addend, Vec y) {
  return multiply(A, Transposed, 1, x, 1, addend, y);
}

PetscErrorCode stencil_residual(Mat A, Vec b, Vec x, Vec r) {
  return multiply(A, false, -1, x, 1, b, r);
}

}  // namespace

PetscErrorCode multiply(Mat A, bool transposed, double alpha, Vec x, double beta, Vec addend,
                        Vec y) {
  const auto run = [&] { return run_request(A, {transposed}, alpha, x, beta, addend, y); };
  Mat assembled = nullptr;

  PetscFunctionBegin;
  if (transposed) PetscCall(share_block_edits(A));
  PetscCheck(
      stencil_of(A).block_edits != BlockEdits::reach_further, PETSC_COMM_SELF,
      PETSC_ERR_ARG_WRONGSTATE,
      "The diagonal block of this stencilsptc matrix has got values at an offset where the "
      "whole matrix had only zeros; call MatAssemblyBegin() and MatAssemblyEnd() on the whole");
  if (!wants_check(stencil_of(A))) PetscFunctionReturn(run());
  PetscCall(get_assembled(A, &assembled));
  PetscCall(run_checked(stencil_of(A), {A, transposed, x, addend, y, alpha, beta, assembled}, run));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode multiply_fused(Mat A, double step, const Polynomial& p, Vec x, Vec y) {
  return run_request(A, {false, false, step, p, false}, 1, x, 0, nullptr, y);
}

PetscErrorCode multiply_fused_arrays(Mat A, bool on_gpu, double step, const Polynomial& p,
                                     const void* x, void* y) {
  return run_on_arrays(A, {false, on_gpu, step, p}, {1, x, 0, y, y});
}

PetscErrorCode is_mostly_uniform(Mat A, bool* uniform) {
  const StencilMatrix& matrix = stencil_of(A);
  const Cuboid owned = matrix.grid.layout.owned();
  *uniform = 2 * uniform_block(matrix.entries, owned).count() >= owned.count();
  return on_all_ranks(A, uniform);
}

PetscErrorCode prepare_product(Mat A) {
  Request request;
  std::string obstacle;

  PetscFunctionBegin;
  if (belongs_on_gpu(A)) PetscCall(try_to_start(true, &obstacle));
  request.on_gpu = belongs_on_gpu(A) && obstacle.empty();
  PetscCall(with_executor(request.on_gpu, [&](const Executor& executor) {
    ReadyProduct* ready = nullptr;
    return get_product(A, request, executor, &ready);
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode transposed_entries(Mat A, Entries* transposed) {
  PetscFunctionBegin;
  PetscCall(share_block_edits(A));
  Entries extended = stencil_of(A).entries;
  PetscCall(extend(A, reach_of(extended), &extended));
  *transposed = detail::stencil::transposed(stencil_of(A).grid.layout, extended);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void install_products(MatOps ops) {
  ops->mult = stencil_mult<false>;
  ops->multadd = stencil_mult_add<false>;
  ops->multtranspose = ops->multhermitiantranspose = stencil_mult<true>;
  ops->multtransposeadd = ops->multhermitiantransposeadd = stencil_mult_add<true>;
  ops->residual = stencil_residual;
}

}  // namespace sptc::plugin
