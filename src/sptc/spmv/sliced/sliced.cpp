#include <sptc/spmv/sliced/sliced.hpp>

#include <sptc/spmv/sliced/slices.hpp>

namespace sptc::detail::sliced {

/// Checks every `stride`-th run of a row, from number `first`.
KOKKOS_INLINE_FUNCTION bool fits_blocks(const Pattern& a, std::int64_t row, int block, int first,
                                        int stride) {
  const std::int64_t leader = row - static_cast<std::uint32_t>(row) % block;
  const std::int64_t length = a.length(row);
  if (length != a.length(leader) || length % block != 0) return false;
  const std::int64_t own = a.offsets[row];
  const std::int64_t shared = a.offsets[leader];
  for (std::int64_t k = first * block; k < length; k += stride * block) {
    for (int j = 0; j < block; ++j) {
      if (a.indices[own + k + j] != a.indices[shared + k] + j) return false;
    }
  }
  return true;
}

/// The largest size of block that all rows have.
template <class Exec>
int find_block(const Exec& exec, const Source<Exec>& source, const Pattern& a) {
  constexpr int team = is_gpu<Exec> ? 4 : 1;
  // A glance at some rows rules most sizes out, for all the threads that come later.
  constexpr std::int64_t glance = 4096;
  unsigned possible = 0;
  for (int block = 2; block <= largest_block; ++block)
    possible |= a.rows % block == 0 ? 1U << block : 0;
  for (const std::int64_t rows : {std::min(a.rows, glance), a.rows}) {
    if (possible == 0 || a.entries == 0) return 1;
    const std::int64_t spacing = a.rows / rows;
    unsigned* refuted = source.start_tally(exec);
    for_each(
        exec, "sptc::sliced::blocks", rows * team, KOKKOS_LAMBDA(std::int64_t i) {
          for (int block = 2; block <= largest_block; ++block) {
            if ((possible >> block & 1U) != 0 &&
                !fits_blocks(a, i / team * spacing, block, i % team, team))
              raise_to(refuted + block - 2, 1);
          }
        });
    const Tally tally = source.read_tally(exec);
    for (int block = 2; block <= largest_block; ++block) possible &= ~(tally[block - 2] << block);
  }
  int block = largest_block;
  while (block > 1 && (possible >> block & 1U) == 0) --block;
  return block;
}

template <class Exec>
class SlicedFormat final : public Format {
 public:
  SlicedFormat(const Exec& exec, Request& request)
      : source_(Source<Exec>::of(request)), rows_(in_blocks(exec)), slices_(exec, source_, rows_) {}

  Survey survey() const override {
    const std::int64_t steps = slices_.hot_columns() > 0 ? 0 : lanes * slices_.steps();
    return {true, slices_.product_bytes(), slices_.narrowing().bytes,
            static_cast<double>(steps) /
                static_cast<double>(larger<std::int64_t>(rows_.pattern.entries, 1))};
  }

  void build(const Space& space) override {
    slices_.build(std::get<Exec>(space));
    source_->drop_columns();
  }

  bool refresh(const Space& space, const Csr& matrix) override {
    return slices_.refresh(std::get<Exec>(space), matrix);
  }

  bool takes_several() const override { return source_->several; }
  bool takes_updates() const override { return true; }

  void apply(const Space& space, const Operands& operands) const override {
    const Region region("sptc::spmv::sliced");
    slices_.apply(std::get<Exec>(space), operands);
  }

  std::int64_t describe(Report& report) const override {
    report.precision = slices_.narrowing().precision;
    report.units = "scalar units";
    report.emulated = source_->several_on_cpu;
    report.extra_bytes = slices_.bytes() + source_->bytes();
    report.reason += "; values take " + std::to_string(slices_.narrowing().bytes) + " bytes";
    if (const std::string side = std::to_string(rows_.block); rows_.block > 1)
      report.reason += ", in blocks of " + side + " x " + side;
    if (slices_.hot_columns() > 0)
      report.reason +=
          "; " + std::to_string(slices_.hot_columns()) + " columns are kept in shared memory";
    return slices_.product_bytes();
  }

 private:
  Rows in_blocks(const Exec& exec) const {
    Rows rows = source_->rows(source_->original);
    rows.block = find_block(exec, *source_, rows.pattern);
    return rows;
  }

  std::shared_ptr<Source<Exec>> source_;
  Rows rows_;
  Slices<Exec> slices_;
};

std::unique_ptr<Format> survey(Request& request) { return make_format<SlicedFormat>(request); }

}  // namespace sptc::detail::sliced
