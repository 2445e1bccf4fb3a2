#include <sptc/spmv/patterns/patterns.hpp>

#include <sptc/spmv/patterns/classes.hpp>
#include <sptc/spmv/patterns/launch.hpp>
#include <sptc/spmv/patterns/limits.hpp>
#include <sptc/spmv/patterns/symmetric_values.hpp>
#include <sptc/spmv/sliced/slices.hpp>

namespace sptc::detail::patterns {

/// Whether, on average, a warp's most mixed lane has rows of no more than two classes.
template <class Exec>
bool rows_share_classes(const Exec& exec, Tags classes, std::int64_t rows) {
  constexpr int across = shared_spacing / sliced::lanes;
  constexpr int stride = 7;
  const std::int64_t samples =
      divide_up<std::int64_t>(rows / (shared_spacing * shared_rows) * across, stride);
  const std::int64_t rounds = sum_over(
      exec, "sptc::patterns::rounds", samples,
      KOKKOS_LAMBDA(std::int64_t sample, std::int64_t & sum) {
        const std::int64_t warp = sample * stride;
        const std::int64_t first =
            warp / across * shared_spacing * shared_rows + warp % across * sliced::lanes;
        int most = 1;
        for (std::int64_t row = first; row < first + sliced::lanes; ++row) {
          int distinct = 0;
          for (int r = 0; r < shared_rows; ++r) {
            int earlier = 0;
            while (classes[row + earlier * shared_spacing] != classes[row + r * shared_spacing])
              ++earlier;
            distinct += earlier == r ? 1 : 0;
          }
          most = larger(most, distinct);
        }
        sum += most;
      });
  return samples > 0 && rounds <= 2 * samples;
}

template <class Exec>
class PatternsFormat final : public Format {
 public:
  PatternsFormat(const Exec& exec, Request& request)
      : source_(Source<Exec>::of(request)), rows_(source_->rows(source_->original)) {
    rows_.longest = longest_row;
    classes_.emplace(exec, rows_, false);
    with_values_ = classes_->find(exec, *source_, true) &&
                   !((is_gpu<Exec> || request.emulate) && classes_->are_scattered(exec));
    // Values in slices would be slower than CSR on a CPU.
    applies_ =
        with_values_ || ((is_gpu<Exec> || request.forced) && classes_->find(exec, *source_, false));
    if (!applies_ && request.forced) {
      classes_.emplace(exec, rows_, true);
      applies_ = classes_->find(exec, *source_, false);
    }
    if (!applies_) {
      classes_.reset();
      return;
    }
    table_ = classes_->counts();
    if (!with_values_) {
      const bool full = source_->narrowing(exec).bytes == rows_.values.element_bytes();
      if ((is_gpu<Exec> || request.emulate) && full && !source_->several &&
          SymmetricValues<Exec>::may_apply(exec, *source_, rows_, table_)) {
        symmetric_.emplace();
      } else {
        short_rows_.emplace(exec, source_, rows_);
      }
    }
    if (!classes_->skipped_any()) return;
    Rows others = source_->rows(source_->original);
    others.shortest = longest_row + 1;
    long_rows_.emplace(exec, source_, others);
  }

  Survey survey() const override {
    if (!applies_) return {};
    const int value_bytes = short_rows_  ? short_rows_->narrowing().bytes
                            : symmetric_ ? rows_.values.element_bytes()
                                         : 0;
    std::int64_t values = rows_.pattern.entries - (long_rows_ ? long_rows_->blocks() : 0);
    if (symmetric_) values = (values + rows_.pattern.rows) / 2;
    return {true,
            table_bytes() + rows_.pattern.rows * table_.of_rows.bytes + values * value_bytes +
                (long_rows_ ? long_rows_->product_bytes() : 0),
            value_bytes};
  }

  void build(const Space& space) override {
    const auto& exec = std::get<Exec>(space);
    memory_.allocate(exec, "sptc::patterns", [&](Arena<Exec>& arena) {
      table_.of_rows.data = arena.take(rows_.pattern.rows * table_.of_rows.bytes);
      table_.spans = arena.template take<Span>(table_.classes);
      table_.examples = arena.template take<std::int32_t>(table_.classes);
      table_.offsets = arena.template take<std::int32_t>(table_.entries);
      table_.values = arena.take(with_values_ ? table_.entries * rows_.values.element_bytes() : 0);
    });
    classes_->write(exec, table_);
    if (with_values_) write_values(exec, *source_, rows_, table_, false);
    shares_ = with_values_ && rows_.pattern.columns >= std::int64_t{shared_rows} * shared_spacing &&
              (is_gpu<Exec> || source_->emulated) &&
              rows_share_classes(exec, table_.of_rows, rows_.pattern.rows);
    exec.fence();
    classes_.reset();
    if (symmetric_ && !(symmetric_->lay_out(exec, rows_, table_) &&
                        symmetric_->write(exec, *source_, rows_, table_))) {
      symmetric_.reset();
      short_rows_.emplace(exec, source_, rows_);
    }
    if (short_rows_) short_rows_->build(exec, {table_.of_rows, table_.spans, table_.offsets});
    if (long_rows_) long_rows_->build(exec);
    source_->drop_columns();
  }

  bool refresh(const Space& space, const Csr& matrix) override {
    const auto& exec = std::get<Exec>(space);
    if (long_rows_ && !long_rows_->refresh(exec, matrix)) return false;
    if (short_rows_) return short_rows_->refresh(exec, matrix);
    if (symmetric_) return symmetric_->write(exec, *source_, source_->rows(matrix), table_);
    return write_values(exec, *source_, source_->rows(matrix), table_, true);
  }

  bool takes_several() const override { return source_->several && short_rows_; }
  bool takes_updates() const override { return !long_rows_; }

  std::int64_t dot_parts() const override {
    const bool has_kernel = (is_gpu<Exec> || source_->emulated) && !short_rows_ && !long_rows_;
    return has_kernel && rows_.pattern.rows == rows_.pattern.columns
               ? count_warps(rows_.pattern.rows, shares_)
               : 0;
  }

  void apply(const Space& space, const Operands& operands) const override {
    const Region region("sptc::spmv::patterns");
    const auto& exec = std::get<Exec>(space);
    if (short_rows_) {
      short_rows_->apply(exec, operands);
    } else {
      multiply(
          source_->executor(exec),
          {rows_.values.element_bytes(), rows_.pattern.rows, rows_.pattern.columns, table_.of_rows,
           table_.spans, table_.offsets, symmetric_ ? symmetric_->values() : table_.values,
           symmetric_ ? symmetric_->places() : nullptr, shares_},
          operands);
    }
    if (long_rows_)
      long_rows_->apply(exec,
                        {operands.alpha, operands.x, 1, operands.y, operands.y, operands.vectors});
  }

  std::int64_t describe(Report& report) const override {
    report.precision = resolve(Precision::native, rows_.values.element_bytes());
    report.units = "scalar units";
    report.emulated = source_->several_on_cpu && short_rows_;
    report.extra_bytes =
        memory_.bytes() + source_->bytes() + (symmetric_ ? symmetric_->bytes() : 0);
    for (const auto* slices : {&short_rows_, &long_rows_}) {
      if (!*slices) continue;
      report.precision = std::max(report.precision, (*slices)->narrowing().precision);
      report.extra_bytes += (*slices)->bytes();
    }
    report.reason += "; " + std::to_string(table_.classes - 1) + " rows are distinct in offsets";
    if (with_values_) report.reason += " or values";
    if (shares_) report.reason += ", and a thread's rows share the table";
    if (symmetric_) report.reason += ", and half of the symmetric values are stored";
    if (short_rows_)
      report.reason +=
          ", and values take " + std::to_string(short_rows_->narrowing().bytes) + " bytes";
    return survey().product_bytes;
  }

 private:
  std::int64_t table_bytes() const {
    return table_.classes * static_cast<int>(sizeof(Span)) +
           table_.entries * (4 + (with_values_ ? rows_.values.element_bytes() : 0));
  }

  std::shared_ptr<Source<Exec>> source_;
  Rows rows_;
  bool applies_ = false;
  bool with_values_ = false;
  bool shares_ = false;
  std::optional<Classes<Exec>> classes_;
  Table table_;
  Arena<Exec> memory_;
  /// At most one of these two holds the values of the rows in the table.
  std::optional<SymmetricValues<Exec>> symmetric_;
  std::optional<sliced::Slices<Exec>> short_rows_;
  std::optional<sliced::Slices<Exec>> long_rows_;
};

std::unique_ptr<Format> survey(Request& request) { return make_format<PatternsFormat>(request); }

}  // namespace sptc::detail::patterns
