// A MatFDColoring evaluates a *group* of colours at a time, and then goes through a list that says
// which difference belongs in which entry. Any order within a group will do. So PETSc sets the rest
// up on an empty matrix, and the lists are written here in the order of the rows, without a
// transpose.
#include "aij/coloring.hpp"

#include <atomic>

#include <sptc/core/host_threads.hpp>

#include "aij/aijsptc.hpp"
#include "aij/host_arrays.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "report/events.hpp"

namespace sptc::plugin {
namespace {

constexpr PetscInt least_rows_of_a_thread = 1 << 13;

class EntryLists {
 public:
  EntryLists(const HostArrays& a, const ISColoringValue* colors, MatFDColoring coloring)
      : a_(a),
        colors_(colors),
        rows_(coloring->m),
        color_count_(coloring->ncolors),
        in_group_(coloring->bcols),
        groups_(detail::divide_up(color_count_, in_group_)),
        threads_(std::clamp<int>(
            std::min<PetscInt>(rows_ / least_rows_of_a_thread, detail::usable_cores()), 1,
            detail::most_host_threads)),
        counts_(threads_) {}

  /// False if a column has no colour, or a row has one twice.
  bool count() {
    std::atomic<bool> is_valid = true;
    detail::share_among_threads(rows_, threads_, [&](int thread, auto first, auto end) {
      std::vector<std::int64_t> last_row(color_count_, -1);
      std::vector<PetscInt> of_color(color_count_);
      for (auto row = first; row < end; ++row) {
        for (PetscInt e = a_.offsets[row]; e < a_.offsets[row + 1]; ++e) {
          const PetscInt color = colors_[a_.indices[e]];
          if (color >= color_count_ || std::exchange(last_row[color], row) == row) {
            is_valid = false;
            return;
          }
          ++of_color[color];
        }
      }
      counts_[thread].resize(groups_);
      for (PetscInt color = 0; color < color_count_; ++color)
        counts_[thread][color / in_group_] += of_color[color];
    });
    return is_valid;
  }

  void write(MatEntry2* entries, PetscInt* lengths) const {
    std::vector<std::vector<MatEntry2*>> starts(threads_);
    for (PetscInt group = 0; group < groups_; ++group) {
      lengths[group] = 0;
      for (int thread = 0; thread < threads_; ++thread) {
        starts[thread].push_back(entries);
        entries += counts_[thread][group];
        lengths[group] += counts_[thread][group];
      }
    }
    detail::share_among_threads(rows_, threads_, [&](int thread, auto first, auto end) {
      std::vector<MatEntry2*> next = starts[thread];
      for (auto row = static_cast<PetscInt>(first); row < end; ++row) {
        for (PetscInt e = a_.offsets[row]; e < a_.offsets[row + 1]; ++e) {
          const PetscInt color = colors_[a_.indices[e]];
          *next[color / in_group_]++ = {color % in_group_ * rows_ + row, a_.values + e};
        }
      }
    });
  }

 private:
  HostArrays a_;
  const ISColoringValue* colors_;
  PetscInt rows_;
  PetscInt color_count_;
  PetscInt in_group_;
  PetscInt groups_;
  int threads_;
  /// Each thread's entries in each group.
  std::vector<std::vector<PetscInt>> counts_;
};

using SetUp = Function<Mat, ISColoring, MatFDColoring>;

PetscErrorCode set_up_without_entries(SetUp displaced, Mat A, ISColoring colors,
                                      MatFDColoring coloring) {
  Mat empty = nullptr;

  PetscFunctionBegin;
  PetscCall(without_options([&] {
    PetscFunctionBegin;
    PetscCall(
        MatCreateSeqAIJ(PetscObjectComm(object(A)), A->rmap->n, A->cmap->n, 0, nullptr, &empty));
    PetscCall(MatSetOption(empty, MAT_USE_INODES, PETSC_FALSE));
    PetscCall(MatAssemblyBegin(empty, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(empty, MAT_FINAL_ASSEMBLY));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  }));
  PetscCall(displaced(empty, colors, coloring));
  PetscCall(MatDestroy(&empty));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_up_coloring(SetUp displaced, Mat A, ISColoring colors, MatFDColoring coloring) {
  const SolversOption solvers = solvers_option();
  const ISColoringValue* of_columns = nullptr;
  PetscInt columns = 0;
  HostArrays arrays;
  std::optional<EntryLists> lists;
  bool is_valid = false;

  PetscFunctionBegin;
  PetscCall(ISColoringGetColors(colors, &columns, nullptr, &of_columns));
  if (!is_aijsptc(A) || is_guest(A) || solvers == SolversOption::never ||
      (solvers != SolversOption::always && !is_large_enough_for_a_stage(A)) ||
      coloring->htype[0] != 'w' || coloring->bcols < 2 || coloring->ctype != IS_COLORING_GLOBAL ||
      columns != A->cmap->n)
    PetscFunctionReturn(displaced(A, colors, coloring));
  PetscCall(host_arrays(A, &arrays));
  PetscCall(guarded([&] { is_valid = lists.emplace(arrays, of_columns, coloring).count(); }));
  if (!is_valid) PetscFunctionReturn(displaced(A, colors, coloring));
  PetscCall(set_up_without_entries(displaced, A, colors, coloring));
  PetscCall(PetscFree(coloring->matentry2));
  PetscCall(PetscMalloc1(arrays.offsets[A->rmap->n], &coloring->matentry2));
  PetscCall(during(Event::coloring, [&] {
    return guarded([&] { lists->write(coloring->matentry2, coloring->nrows); });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_coloring(Mat A) { return wrap<set_up_coloring>(A->ops->fdcoloringsetup); }

}  // namespace sptc::plugin
