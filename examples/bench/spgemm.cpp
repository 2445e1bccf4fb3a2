#include "spgemm.hpp"

#include <iostream>

#include <sptc/multigrid/aggregation.hpp>
#include <sptc/multigrid/graph.hpp>
#include <sptc/multigrid/prolongator.hpp>
#include <sptc/multigrid/shuffle.hpp>
#include <sptc/spgemm.hpp>

#include "sparse_problem.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "cusparse_spgemm.hpp"
#endif

namespace bench {
namespace {

/// That of GAMG's first level, with aggressive coarsening. Elasticity has six modes. Random vectors
/// stand in for the rotations, which gives the same pattern without the coordinates.
SparseMatrix smoothed_prolongator(const SparseMatrix& A, int block) {
  using namespace sptc::detail;
  const Place place{Exec()};
  const PoolScope scope(place.space);
  const Ranks alone;
  const RankRows a{SharedCsr(csr_of(A)), {alone, A.numRows()}, {alone, A.numCols()}};
  const RankRows members = multigrid::aggregate(
      place, alone, multigrid::strength_graph(place.space, alone, a, {block, -1, false}),
      multigrid::shuffled(A.numRows() / block), {true});
  const std::int64_t rows = A.numRows();
  const int count = block == 3 ? 6 : 1;
  std::vector<double> modes(count * rows);
  for (std::int64_t i = 0; i < count * rows; ++i)
    modes[i] = i / rows >= block ? random_factor(i) : i % block == i / rows ? 1 : 0;
  const multigrid::Tentative tentative =
      multigrid::tentative_prolongator(place.space, alone, members, block, {count, modes.data()});
  const SharedCsr p = multigrid::smoothed(place, alone, a, tentative.prolongator, 0.7).local;
  return to_crs_matrix<SparseMatrix>(
      Matrix{rows, p.pattern.columns, p.own_offsets.on_host(place.space),
             p.own_indices.on_host(place.space), p.own_values.on_host(place.space)},
      "the prolongator");
}

class OwnProduct {
 public:
  explicit OwnProduct(const SparseProblem& p) : p_(p) {
    if (p.P) {
      sptc::ptap_symbolic(&handle_, p.A, *p.P, c_);
    } else {
      sptc::spgemm_symbolic(&handle_, p.A, false, p.A, false, c_);
    }
    again();
  }

  void again() {
    if (p_.P) return sptc::ptap_numeric(&handle_, p_.A, *p_.P, c_);
    sptc::spgemm_numeric(&handle_, p_.A, false, p_.A, false, c_);
  }

  const SparseMatrix& result() const { return c_; }
  sptc::SpgemmReport report() const { return handle_.report(); }

 private:
  const SparseProblem& p_;
  sptc::SpgemmHandle handle_;
  SparseMatrix c_;
};

double csr_bytes(const SparseMatrix& A) {
  return static_cast<double>(bytes_of_csr(sptc::detail::csr_of(A).pattern));
}

/// Of the first product, and of reuse against each of the rival's two ways.
std::array<Result, 3> time_problem(const SparseProblem& p, const Input& input) {
  Result first;
  first.operation = p.P ? "PtAP" : "AA";
  first.input = input.name;
  first.matrix_class = input.matrix_class;
  first.rows = first.columns = p.A.numRows();
  first.entries = p.A.nnz();
  first.requested.precision = sptc::Precision::fp64;

  const std::int64_t before = sptc::detail::take_pool_use().bytes;
  ProductTimes own;
  auto product = time_product<OwnProduct>(p, own);
  const sptc::SpgemmReport report = product->report();
  first.report.extra_bytes = sptc::detail::take_pool_use().peak - before;
  first.report.device = report.device;
  first.report.setup_seconds = report.symbolic_seconds;
  first.bytes = csr_bytes(p.A) + (p.P ? csr_bytes(*p.P) : 0) + csr_bytes(product->result());
  product.reset();

  std::string details = std::to_string(first.entries) + " entries give " +
                        std::to_string(report.entries) + ", " + report.method;
  ProductTimes rival;
#ifdef KOKKOS_ENABLE_CUDA
  first.baseline = "cuSPARSE";
  if (report.entries > 0) rival = time_cusparse(p, details);
#endif
  first.time_s = own.first;
  first.baseline_s = rival.first;
  Result again = first;
  again.operation += "-reuse";
  again.time_s = own.again;
  again.baseline_s = rival.again;
  Result recomputed = again;
  recomputed.operation = first.operation + "-redo";
  recomputed.baseline_s = rival.recomputed;
  again.details = details;
  return {first, recomputed, again};
}

}  // namespace

void time_spgemm(const Input& input, const Matrix& matrix, Log& log) {
  if (matrix.rows != matrix.columns) {
    std::cerr << "leaving out " << input.name << ", which is not square\n";
    return;
  }
  const auto A = sptc::detail::to_crs_matrix<SparseMatrix>(matrix, input.name);
  for (const Result& result : time_problem({A, {}}, input)) log.add(result);
  const std::string& kind = input.matrix_class;
  if (kind == "graph" || kind == "collection" || kind == "file") return;
  const SparseMatrix P = smoothed_prolongator(A, kind == "block" ? 3 : 1);
  for (const Result& result : time_problem({A, P}, input)) log.add(result);
}

void warm_up_spgemm() {
  if (!sptc::detail::is_gpu<Exec>) return;
  const auto A = sptc::detail::to_crs_matrix<SparseMatrix>(grid_operator(7, 20), "a grid");
  time_problem({A, A}, {});
}

}  // namespace bench
