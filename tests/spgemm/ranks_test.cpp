// Sparse products on several ranks, all of which one thread plays.
#include <algorithm>

#include "spgemm/operands.hpp"

namespace test::spgemm {
namespace {

using sptc::detail::Numbering;
using sptc::detail::RankRows;
using sptc::detail::Ranks;

/// A rank gives up at the first exchange to which not all have come. Run again, it gets further.
class ReplayedRank : public Ranks {
 public:
  /// For each exchange, what each rank has sent.
  using Record = std::vector<std::map<int, Messages<std::uint64_t>>>;
  struct MustWait {};

  ReplayedRank(int rank, int size, Record& record) : rank_(rank), size_(size), record_(record) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }

 protected:
  Messages<std::uint64_t> exchange_words(const Messages<std::uint64_t>& sent) const override {
    if (record_.size() == exchanges_) record_.emplace_back();
    auto& all = record_[exchanges_++];
    all[rank_] = sent;
    if (static_cast<int>(all.size()) < size_) throw MustWait();
    Messages<std::uint64_t> arrived;
    for (const auto& [sender, messages] : all) {
      if (messages.count(rank_) > 0) arrived[sender] = messages.at(rank_);
    }
    return arrived;
  }

 private:
  int rank_;
  int size_;
  Record& record_;
  mutable std::size_t exchanges_ = 0;
};

class ProductsOnRanks : public ProductTest {
 protected:
  /// In whole nodes. Of more than two ranks, the second has nothing.
  static Numbering divided(const Ranks& ranks, std::int64_t items, int block) {
    std::vector<std::int64_t> starts;
    for (int rank = 0; rank <= ranks.size(); ++rank)
      starts.push_back(items / block * rank / ranks.size() * block);
    if (ranks.size() > 2) starts[1] = starts[2];
    return {ranks.rank(), starts};
  }

  /// From a diagonal and an off-diagonal block.
  RankRows share_of(const Ranks& ranks, const Matrix& matrix, int block) {
    const Numbering rows = divided(ranks, matrix.rows, block);
    const Numbering columns = divided(ranks, matrix.columns, block);
    const auto* offsets = &matrix.offsets[rows.on_host().first];
    const std::vector<std::int64_t> ghosts =
        columns
            .with_ghosts(place().space, {matrix.indices.begin() + offsets[0],
                                         matrix.indices.begin() + offsets[rows.own()]})
            .ghosts();
    Matrix diagonal;
    Matrix off_diagonal;
    diagonal.rows = off_diagonal.rows = rows.own();
    for (std::int64_t row = 0; row < rows.own(); ++row) {
      for (auto e = offsets[row]; e < offsets[row + 1]; ++e) {
        const auto ghost = std::find(ghosts.begin(), ghosts.end(), matrix.indices[e]);
        if (ghost == ghosts.end()) {
          diagonal.add(matrix.indices[e] - columns.on_host().first, matrix.values[e]);
        } else {
          off_diagonal.add(ghost - ghosts.begin(), matrix.values[e]);
        }
      }
      diagonal.end_row();
      off_diagonal.end_row();
    }
    return join_blocks(place().space, rows, columns, placed(diagonal), placed(off_diagonal), ghosts,
                       block);
  }

  static void append_rows(const RankRows& share, Matrix& all) {
    const Matrix local = fetched(share.local);
    all.rows += local.rows;
    all.columns = share.columns.total();
    for (std::int64_t row = 0; row < local.rows; ++row) {
      for (auto e = local.offsets[row]; e < local.offsets[row + 1]; ++e)
        all.add(share.columns.on_host().global(local.indices[e]), local.values[e]);
      all.end_row();
    }
  }

  void check_on(int size, const std::vector<Term>& terms, int block) {
    const sptc::detail::PoolScope scope(place().space);
    ReplayedRank::Record record;
    std::vector<std::vector<core::Factor>> factors(size);
    for (int rank = 0; rank < size; ++rank) {
      for (const auto& [matrix, is_transposed] : terms)
        factors[rank].push_back(
            {share_of(ReplayedRank(rank, size, record), matrix, block), is_transposed});
    }
    std::map<int, RankRows> shares;
    for (int rank = 0; static_cast<int>(shares.size()) < size; rank = (rank + 1) % size) {
      try {
        shares[rank] = core::multiply(place(), ReplayedRank(rank, size, record), factors[rank]);
      } catch (const ReplayedRank::MustWait&) {
        continue;
      }
    }
    Matrix c;
    for (const auto& [rank, share] : shares) append_rows(share, c);
    EXPECT_TRUE(is_same(c, plain_product(terms))) << "on " << size << " ranks";
  }

  void check_on_several(const Matrix& a, const Matrix& p, int block = 1) {
    const Matrix r = whole(transpose(p), 2);
    for (const int size : {2, 4}) {
      check_on(size, {{a}, {p}}, block);
      check_on(size, {{p, true}, {a}}, block);
      check_on(size, {{p, true}, {a}, {p}}, block);
      check_on(size, {{r}, {a}, {r, true}}, block);
    }
  }
};

TEST_P(ProductsOnRanks, Neighbours) {
  const Matrix a = whole(laplacian(5, 8));
  check_on_several(a, prolongator(a, 3));
}

TEST_P(ProductsOnRanks, AllMeetAll) {
  check_on_several(scattered(37, 37, 5), scattered(37, 13, 3));
}

TEST_P(ProductsOnRanks, Blocks) {
  const Matrix grid = laplacian(3, 6);
  check_on_several(widened(grid, 3, 3), widened(prolongator(grid, 3), 3, 6), 3);
}

INSTANTIATE_TEST_SUITE_P(, ProductsOnRanks, everywhere, where_name);

}  // namespace
}  // namespace test::spgemm
