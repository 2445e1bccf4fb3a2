// What the SpMM formats share: the matrix's source, and the work space for panels.
#pragma once

#include <sptc/sparse/source.hpp>
#include <sptc/spmm/launch.hpp>
#include <sptc/spmm/panels.hpp>

/// Names a launcher of the back end for `Exec`.
#ifdef KOKKOS_ENABLE_CUDA
#define SPTC_KERNEL_FOR(Exec, name) (is_gpu<Exec> ? gpu::name : emulated::name)
#else
#define SPTC_KERNEL_FOR(Exec, name) emulated::name
#endif

namespace sptc::detail::spmm {

template <class Exec>
class PanelFormat : public Format {
 public:
  explicit PanelFormat(Request& request)
      : source_(Source<Exec>::of(request)),
        rows_(source_->rows(source_->original)),
        forced_(request.forced),
        allowance_(!request.thorough ? 0
                                     : std::min<std::int64_t>(request.vectors.count, widest_panel) *
                                           (rows_.pattern.columns * request.vectors.x_bytes +
                                            rows_.pattern.rows * rows_.values.element_bytes())) {}

  Survey survey() const final { return {true}; }
  bool takes_several() const final { return true; }
  bool reserve(const Space& space, const Operands& operands) final {
    return panels_.reserve(std::get<Exec>(space), operands);
  }

 protected:
  /// Once all else is allocated. Unless the method was forced, the work space gets what is left of
  /// twice the CSR's size and the allowance; but a small matrix is not worth further launches.
  void prepare_panels(Precision type, bool reads_columns, std::int64_t partial_rows,
                      std::int64_t held) {
    const Pattern& a = rows_.pattern;
    const int scalar_bytes = rows_.values.element_bytes();
    const std::int64_t csr = a.entries * (scalar_bytes + 4) + a.rows * 4;
    panels_ = Panels<Exec>(
        {type, reads_columns, scalar_bytes, a.columns, partial_rows,
         std::max<std::int64_t>(forced_ ? INT64_MAX : 2 * csr + allowance_ - held, 1 << 23)});
  }

  void add_pieces(void* stream, const Schedule& schedule, const Panel& panel) const {
    SPTC_KERNEL_FOR(Exec, add_pieces)(stream, panels_.requirements().sum_bytes(), schedule, panel);
  }

  std::shared_ptr<Source<Exec>> source_;
  Rows rows_;
  Panels<Exec> panels_;

 private:
  bool forced_;
  /// In bytes: for a thorough set-up, the size of x and y.
  std::int64_t allowance_;
};

}  // namespace sptc::detail::spmm
