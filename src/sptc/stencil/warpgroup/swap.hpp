// Turns fetched rows into right factors. The instruction reads those from shared memory, so here
// the strided swap moves data; on the way, rows lose their skew and floats are scaled and split.
#pragma once

#include <sptc/core/scaling.hpp>
#include <sptc/mma/warpgroup.hpp>
#include <sptc/stencil/band/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// The inputs of one window, or of two adjacent ones, in a thread's registers.
template <class T, int Count>
class Windows {
 public:
  /// `first` numbers the first window in the fetched `row`. Unless `skewed`, no lane has a skew.
  SPTC_WARP void read(const char* row, int first, bool skewed, int skew) {
    const char* from = row + first * 16 * sizeof(T);
    if (!skewed) {
      words_ = bit_cast<Words>(read_pieces<words / 4>(from));
      return;
    }
    auto wide = bit_cast<Array<std::uint32_t, words + 4>>(read_pieces<words / 4 + 1>(from));
    SPTC_UNROLL
    for (int step = 2; step > 0; --step) {
      SPTC_UNROLL
      for (int w = 0; w < words + step; ++w)
        wide[w] = warp::select((skew & 4 * step) != 0, wide[w + step], wide[w]);
    }
    const int bits = sizeof(T) == 2 ? 8 * (skew & 2) : 0;
    SPTC_UNROLL
    for (int w = 0; w < words; ++w)
      words_[w] = static_cast<std::uint32_t>((std::uint64_t{wide[w + 1]} << 32 | wide[w]) >> bits);
  }

  SPTC_WARP std::uint32_t largest_key() const {
    std::uint32_t key = 0;
    SPTC_UNROLL
    for (const std::uint32_t word : words_.items)
      key = larger(key, Exponents<float>::key(bit_cast<float>(word)));
    return key;
  }

  /// Writes half inputs as they are. `first` numbers the first window among the eight of `unit`.
  SPTC_WARP void write(char* unit, int first) const {
    SPTC_UNROLL
    for (int core = 0; core < 4; ++core)
      write_core(unit, first, core, [&](int w) { return words_[w]; });
  }

  /// Likewise for floats. `low_unit` is written only if they are to be `split`.
  SPTC_WARP void write(char* high_unit, char* low_unit, int first, float scale, bool split) const {
    if (split) return write_parts<true>(high_unit, low_unit, first, scale);
    write_parts<false>(high_unit, low_unit, first, scale);
  }

 private:
  static constexpr int inputs = 16 * (Count + 1);
  static constexpr int words = inputs * sizeof(T) / 4;
  using Words = Array<std::uint32_t, words>;
  using Piece = stencil::band::Piece;

  template <int Pieces>
  static SPTC_WARP Array<Piece, Pieces> read_pieces(const char* first) {
    Array<Piece, Pieces> pieces;
    SPTC_UNROLL
    for (int p = 0; p < Pieces; ++p) pieces[p] = warp::read<Piece>(first + p * sizeof(Piece));
    return pieces;
  }

  template <bool Split>
  SPTC_WARP void write_parts(char* high_unit, char* low_unit, int first, float scale) const {
    const auto scaled = [&](int e) { return bit_cast<float>(words_[e]) * scale; };
    const auto high_part = [&](int w) {
      return warp::pack<mma::F16>({scaled(2 * w), scaled(2 * w + 1)});
    };
    SPTC_UNROLL
    for (int core = 0; core < 4; ++core) {
      write_core(high_unit, first, core, high_part);
      if (!Split) continue;
      write_core(low_unit, first, core, [&](int w) {
        const auto high = bit_cast<Array<Half, 2>>(high_part(w));
        return warp::pack<mma::F16>({scaled(2 * w) - high[0], scaled(2 * w + 1) - high[1]});
      });
    }
  }

  /// Windows w and w + 4 become adjacent columns, so that a warp's results lie together. Odd lanes
  /// write the second of two windows first, so that eight lanes meet all the banks.
  template <class Word>
  static SPTC_WARP void write_core(char* unit, int first, int core, const Word& word) {
    Array<std::uint32_t, inputs / 8> narrow;
    SPTC_UNROLL
    for (int i = 0; i < inputs / 8; ++i) narrow[i] = word(4 * i + core);
    const bool odd = warp::lane() % 2 != 0;
    SPTC_UNROLL
    for (int turn = 0; turn < Count; ++turn) {
      const int other = Count - 1 - turn;
      const int window = first + (odd ? other : turn);
      Piece piece;
      SPTC_UNROLL
      for (int t = 0; t < 4; ++t) {
        const int i = stencil::band::first_input(t) / 8;
        piece.words[t] =
            Count == 1 ? narrow[i] : warp::select(odd, narrow[i + 2 * other], narrow[i + 2 * turn]);
      }
      warp::write(unit + core * mma::core_bytes + (window % 4 * 2 + window / 4) * sizeof(Piece),
                  piece);
    }
  }

  Words words_;
};

}  // namespace sptc::detail::SPTC_BACKEND
