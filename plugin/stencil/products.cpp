// Products with a stencilsptc matrix: the halo travels while the interior is worked out.
#include <petsc/private/vecimpl.h>

#include <algorithm>
#include <functional>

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
using detail::stencil::Vectors;

const Polynomial of_a_plain_product;

struct Request {
  bool transposed = false;
  bool on_gpu = false;
  double step = 0;
  const Polynomial* polynomial = &of_a_plain_product;
  bool may_round = true;

  int degree() const { return static_cast<int>(polynomial->coefficients.size()) - 1; }
};

/// Transposed and fused products have entries that the ranks work out together, once for each
/// place.
bool needs_common_place(Mat A, const Request& request) {
  return A->rmap->size > 1 && (request.transposed || request.degree() > 1) &&
         is_built_and_told_to_use_gpu();
}

/// A product runs on the host if any vector must stay there, or if this rank has no GPU or no room.
PetscErrorCode find_place(Mat A, std::initializer_list<Vec> vectors, Request* request) {
  bool& on_gpu = request->on_gpu;
  std::string obstacle;

  PetscFunctionBegin;
  on_gpu = true;
  for (Vec v : vectors) {
    if (v != nullptr && on_gpu) PetscCall(may_stay_on_gpu(v, &on_gpu));
  }
  if (on_gpu) PetscCall(try_to_start(true, &obstacle));
  on_gpu = on_gpu && obstacle.empty();
  if (on_gpu) PetscCall(reserve_on_gpu(vectors, &on_gpu));
  if (needs_common_place(A, *request)) PetscCall(on_all_ranks(A, &on_gpu));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Options options_of(const StencilMatrix& matrix, const Request& request) {
  return {matrix.options().method,
          request.may_round ? precision_in_force(matrix.options().precision) : Precision::native};
}

bool is_listed(const StencilMatrix& matrix, const Request& request) {
  return !request.on_gpu && request.degree() == 1 &&
         detail::stencil::is_plain(options_of(matrix, request), sizeof(PetscReal)) &&
         listing_pays(matrix.grid.layout, matrix.entries, request.transposed);
}

void list_rows(StencilMatrix& matrix, bool transposed, ReadyProduct& ready) {
  const Layout& layout = matrix.grid.layout;
  const Entries& entries = matrix.entries;
  ready.exchange = &matrix.exchange(reach_of(entries), halo_regions(entries), layout.fields);
  detail::stencil::HaloBoxes halo;
  for (const auto& sent : ready.exchange->routes().sends) halo.sent.push_back(sent.box);
  for (const auto& received : ready.exchange->routes().receives)
    halo.received.push_back(received.box);
  ready.stored = detail::stencil::TermGroups(layout, entries, layout.owned()).describe();
  ready.listed.emplace(layout, entries, halo, transposed);
}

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
      ready.product.emplace(executor, layout, entries, *request.polynomial, options,
                            static_cast<int>(sizeof(PetscReal)), !has_format);
  ready.exchange = &matrix.exchange(product.depth(), product.regions(), layout.fields);
}

PetscErrorCode with_executor_for(Mat A, const Request& request,
                                 const std::function<PetscErrorCode(const Executor&)>& body) {
  const Method method = stencil_of(A).options().method;
  return with_executor(request.on_gpu, [&](Executor& executor) {
    executor.emulates = !executor.gpu && (method == Method::swapped || method == Method::banded);
    return body(executor);
  });
}

PetscErrorCode prepare(Mat A, const Request& request, ReadyProduct& ready) {
  StencilMatrix& matrix = stencil_of(A);
  std::optional<Entries> derived;

  PetscFunctionBegin;
  if (is_listed(matrix, request))
    PetscFunctionReturn(guarded([&] { list_rows(matrix, request.transposed, ready); }));
  PetscCall(derive_entries(A, request, &derived));
  PetscCall(with_executor_for(A, request, [&](const Executor& executor) {
    return guarded([&] {
      build(matrix, derived ? *derived : matrix.entries, request, options_of(matrix, request),
            executor, ready);
    });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_product(Mat A, const Request& request, ReadyProduct** found) {
  StencilMatrix& matrix = stencil_of(A);
  ReadyProduct& ready = matrix.products[{request.transposed, options_of(matrix, request).precision,
                                         request.on_gpu, request.degree()}];

  PetscFunctionBegin;
  *found = &ready;
  if (ready.is_ready() && ready.step == request.step &&
      ready.polynomial == request.polynomial->coefficients)
    PetscFunctionReturn(PETSC_SUCCESS);
  const double start = MPI_Wtime();
  ready.drop();
  const PetscErrorCode status = prepare(A, request, ready);
  if (status != PETSC_SUCCESS) ready.drop();
  PetscCall(status);
  ready.flops = 2.0 * request.degree() * static_cast<double>(matrix.entries.size()) *
                static_cast<double>(matrix.grid.box.count());
  ready.step = request.step;
  ready.polynomial = request.polynomial->coefficients;
  ready.report.setup_seconds += MPI_Wtime() - start;
  ++ready.report.analyses;
  if (ready.listed && !matrix.options().check && !summary_is_wanted() &&
      !is_narrow(matrix.options().precision) && !needs_common_place(A, request))
    matrix.shortcuts[request.transposed ? 1 : 0] = &ready;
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

PetscErrorCode overlap(Mat A, ReadyProduct& ready, BlockFormat* format, const Executor& executor,
                       const Vectors& vectors) {
  auto& product = ready.product;
  const auto interior = [&] {
    const std::int64_t parts = format != nullptr ? format->apply(space_of(true), vectors)
                                                 : product->interior(executor, vectors);
    if (vectors.dot_parts != nullptr) dot_request->count = parts;
  };
  const auto frame = [&](const Executor& side) {
    if (format == nullptr) product->frame(side, vectors, ready.exchange->ghosts());
  };

  PetscFunctionBegin;
  if (!product->has_frame() && ready.exchange->routes().receives.empty())
    PetscFunctionReturn(logged(executor.gpu, interior));
  PetscCall(ready.exchange->run(comm_of(A), executor, vectors.x, interior, frame));
  if (format == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(logged(executor.gpu,
                   [&] { product->add_ghosts(executor, vectors, ready.exchange->ghosts()); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_kernels(Mat A, const Request& request, ReadyProduct& ready, Vectors vectors) {
  const bool with_dot = dot_request != nullptr && dot_request->matrix == A && A->rmap->size == 1;
  BlockFormat* format = nullptr;

  PetscFunctionBegin;
  if (with_dot) vectors.dot_parts = dot_request->parts;
  PetscCall(find_format(A, ready, with_dot, &format));
  if (format == nullptr || A->rmap->size > 1) {
    PetscFunctionReturn(with_executor_for(A, request, [&](const Executor& executor) {
      return overlap(A, ready, format, executor, vectors);
    }));
  }
  // A small product takes no longer than its launch, so this one goes without an executor.
  const auto launch = [&] {
    const std::int64_t parts = format->apply(space_of(true), vectors);
    if (with_dot) dot_request->count = parts;
  };
  PetscCall(logged(true, std::cref(launch)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void apply_own_rows(const ReadyProduct& ready, const Vectors& vectors) {
  ready.listed->own().multiply(
      static_cast<ListedReal>(vectors.alpha), static_cast<const ListedReal*>(vectors.x),
      static_cast<ListedReal>(vectors.beta), static_cast<const ListedReal*>(vectors.addend),
      static_cast<ListedReal*>(vectors.y));
}

[[gnu::noinline]] PetscErrorCode apply_listed(Mat A, bool transposed, ReadyProduct& ready,
                                              const Vectors& vectors) {
  auto& listed = *ready.listed;
  const auto own = [&] { apply_own_rows(ready, vectors); };

  PetscFunctionBegin;
  if (ready.exchange->routes().receives.empty()) {
    own();
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ready.exchange->pass(comm_of(A), transposed,
                                 listed.pack(static_cast<const ListedReal*>(vectors.x)),
                                 listed.incoming(), own));
  listed.add_incoming(static_cast<ListedReal>(vectors.alpha), static_cast<ListedReal*>(vectors.y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_stencil(Mat A, const Request& request, const Vectors& vectors) {
  ReadyProduct* ready = nullptr;

  PetscFunctionBegin;
  PetscCall(get_product(A, request, &ready));
  PetscCall(ready->listed ? apply_listed(A, request.transposed, *ready, vectors)
                          : apply_kernels(A, request, *ready, vectors));
  ready->report.products += request.degree();
  PetscCall(log_flops(request.on_gpu, ready->flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_on_arrays(Mat A, const Request& request, const Vectors& vectors) {
  return summarised_products(stencil_of(A), A, [&] {
    return during(Event::stencil_mult, [&] { return apply_stencil(A, request, vectors); });
  });
}

PetscErrorCode run_request(Mat A, const Request& request, double alpha, Vec x, double beta,
                           Vec addend, Vec y) {
  const auto run = [&](const Arrays& arrays) {
    return run_on_arrays(A, request, {alpha, arrays.x, beta, arrays.addend, arrays.y});
  };

  PetscFunctionBegin;
  PetscCall(with_arrays(request.on_gpu, x, addend, y, std::cref(run)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Whether it is a standard vector whose array nothing watches.
bool is_bare(Vec v) { return v->petscnative == PETSC_TRUE && v->ops->getarray == nullptr; }

/// As `multiply`, whose own calls would take longer than a product of a hundred rows. Its callers
/// are flattened, but for what only several ranks or the long way need.
PetscErrorCode multiply_by_shortcut(Mat A, bool transposed, double alpha, Vec x, double beta,
                                    Vec addend, Vec y) {
  ReadyProduct* ready = stencil_of(A).shortcuts[transposed ? 1 : 0];

  PetscFunctionBegin;
  if (ready == nullptr || !is_bare(x) || !is_bare(y) || (addend != nullptr && !is_bare(addend)) ||
      lent_precision != Precision::native)
    PetscFunctionReturn(multiply(A, transposed, alpha, x, beta, addend, y));
  PetscCall(VecSetErrorIfLocked(y, 3));
  PetscCall(during(Event::stencil_mult, [&] {
    const auto vectors = [&] {
      return Vectors{alpha, array_of(x), beta, addend != nullptr ? array_of(addend) : nullptr,
                     array_of(y)};
    };

    PetscFunctionBegin;
    if (A->rmap->size == 1) {
      apply_own_rows(*ready, vectors());
    } else {
      PetscCall(apply_listed(A, transposed, *ready, vectors()));
    }
    PetscFunctionReturn(PetscLogFlops(ready->flops));
  }));
  ++ready->report.products;
  PetscCall(PetscObjectStateIncrease(object(y)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
[[gnu::flatten]] PetscErrorCode stencil_mult(Mat A, Vec x, Vec y) {
  return multiply_by_shortcut(A, Transposed, 1, x, 0, nullptr, y);
}

template <bool Transposed>
[[gnu::flatten]] PetscErrorCode stencil_mult_add(Mat A, Vec x, Vec addend, Vec y) {
  return multiply_by_shortcut(A, Transposed, 1, x, 1, addend, y);
}

[[gnu::flatten]] PetscErrorCode stencil_residual(Mat A, Vec b, Vec x, Vec r) {
  return multiply_by_shortcut(A, false, -1, x, 1, b, r);
}

}  // namespace

[[gnu::noinline]] PetscErrorCode multiply(Mat A, bool transposed, double alpha, Vec x, double beta,
                                          Vec addend, Vec y) {
  Request request{transposed};
  const auto run = [&] { return run_request(A, request, alpha, x, beta, addend, y); };
  Mat assembled = nullptr;

  PetscFunctionBegin;
  PetscCall(find_place(A, {x, addend, y}, &request));
  // Unless its rows are listed, a transposed product needs the other ranks' latest entries.
  if (transposed && A->rmap->size > 1 && !is_listed(stencil_of(A), request))
    PetscCall(share_block_edits(A));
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
  Request request{false, false, step, &p, false};

  PetscFunctionBegin;
  PetscCall(find_place(A, {x, y}, &request));
  PetscCall(run_request(A, request, 1, x, 0, nullptr, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode multiply_fused_arrays(Mat A, bool on_gpu, double step, const Polynomial& p,
                                     const void* x, void* y) {
  return run_on_arrays(A, {false, on_gpu, step, &p}, {1, x, 0, y, y});
}

PetscErrorCode is_mostly_uniform(Mat A, bool* uniform) {
  const StencilMatrix& matrix = stencil_of(A);
  const Cuboid owned = matrix.grid.layout.owned();
  *uniform = 2 * uniform_block(matrix.entries, owned).count() >= owned.count();
  return on_all_ranks(A, uniform);
}

PetscErrorCode prepare_product(Mat A) {
  Request request;
  ReadyProduct* ready = nullptr;
  std::string obstacle;

  PetscFunctionBegin;
  if (belongs_on_gpu(A)) PetscCall(try_to_start(true, &obstacle));
  request.on_gpu = belongs_on_gpu(A) && obstacle.empty();
  PetscCall(get_product(A, request, &ready));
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
