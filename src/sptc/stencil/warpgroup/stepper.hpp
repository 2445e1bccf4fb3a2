// Two warpgroups keep the weights in registers, and take turns at the steps of a march.
#pragma once

#include <sptc/mma/constants.hpp>
#include <sptc/stencil/warpgroup/ring.hpp>
#include <sptc/stencil/warpgroup/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T, int Width, bool Large>
class Stepper : StripWarp {
 public:
  using Shared = Ring<T, Width>;

  SPTC_WARP Stepper(const StripWarp& told, Shared& ring) : StripWarp(told), ring_(ring) {}

  /// Takes every other step, from number `turn`.
  SPTC_WARP void run(int turn) const {
    const Weights weights = load_weights();
    Place place{turn, 0};
    if (turn == 1) release({0, 0});
    if (turn >= strip_.steps) return;
    for (int s = 0; s < march_.reach - 2; ++s) await(place.after(s));
    stencil::Point first{strip_.x, 0, strip_.z + turn * height + warp_};
    const Results initial(sweep_, first);
    const int quick_end = march_.plain && initial.is_whole(sweep_.y) ? sweep_.axis[2].extent : 0;
    T* to = initial.first_result();
    const bool early = roomy && !march_.factors;
    SPTC_NO_UNROLL
    for (int left = strip_.steps - turn; left > 0; left -= 2, place = place.after(2)) {
      typename Results::Stored addend;
      if (__builtin_expect(!march_.plain, 0)) {
        if (left > 2) Results(sweep_, {first[0], 0, first[2] + 2 * height}).prefetch();
        if (early) addend = Results(sweep_, first).read(sweep_.addend[0].grid);
      }
      Sums sums;
      if (!roomy && rows_.doubled) {
        with_count<most_lead>(
            rows_.lead, [&](auto lead) { sums = multiply(weights, place, lead.value, true); });
      } else {
        sums = multiply(weights, place, rows_.lead, false);
      }
      SPTC_UNROLL
      for (float& sum : sums.items)
        sum = scaled ? sum * march_.outward[0] * march_.outward[1] : sum * march_.alpha;
      if (__builtin_expect(first[2] < quick_end, 1)) {
        initial.write_whole(to, sums);
      } else {
        const Results results(sweep_, first);
        if (march_.factors) {
          complete(first, sums);
        } else if (!march_.plain) {
          if (early) add(0, addend, sums);
          SPTC_NO_UNROLL
          for (int a = early ? 1 : 0; a < sweep_.addends; ++a)
            add(a, results.read(sweep_.addend[a].grid), sums);
        }
        results.write(sums);
      }
      first[2] += 2 * height;
      to += 2 * height * sweep_.y.stride[2];
    }
  }

 private:
  static constexpr bool scaled = sizeof(T) > 2;
  static constexpr int groups = Shared::groups;
  static constexpr int slots = Shared::slots;
  static constexpr int most_lead = Stencil::max_radius - (Large ? 0 : 1);
  static constexpr int most_rows = 2 * most_lead + height;  ///< of a step
  static constexpr int kinds = scaled || Large ? 2 : 1;
  static constexpr bool roomy = kinds == 1;  ///< in registers, for reading other grids early
  using Sums = mma::WarpgroupSums<groups>;
  using Results = ResultRows<T, 2 * groups>;

  /// In the ring.
  struct Place {
    int slot;
    int round;

    SPTC_WARP Place after(int count) const {
      return count > 0 && slot + count >= slots ? Place{slot + count - slots, round + 1}
                                                : Place{slot + count, round};
    }
  };

  /// The second kind is the low parts or, in a large kernel, the shifted pass.
  struct Weights {
    Array<Array<Array<std::uint32_t, 4>, most_rows>, kinds> of_row;
    Array<std::uint32_t, 2> metadata;
  };

  /// Row r of a step meets slice 2 lead - r + w for the results of warp w.
  SPTC_WARP Weights load_weights() const {
    const int depth = 2 * rows_.lead + 1;
    const int pieces = rows_.split ? 2 : 1;
    Weights weights{};
    SPTC_UNROLL
    for (int kind = 0; kind < kinds; ++kind) {
      const int pass = Large ? rows_.pass[kind] : kind < pieces ? 0 : -1;
      const stencil::band::Piece* first =
          march_.band.weights + (Large ? pass * depth : kind) * mma::warp_size + warp::lane();
      SPTC_UNROLL
      for (int r = 0; r < most_rows; ++r) {
        const int slice = depth - 1 - r + warp_;
        if (pass >= 0 && slice >= 0 && slice < depth)
          weights.of_row[kind][r] = warp::load(first + slice * pieces * mma::warp_size).words;
      }
      weights.metadata[kind] =
          warp::load(march_.band.metadata + (Large ? kind : 0) * mma::warp_size + warp::lane());
    }
    return weights;
  }

  SPTC_WARP void await(Place place) const { warp::await(&ring_.filled[place.slot], place.round); }
  SPTC_WARP void release(Place place) const {
    warp::sync_warp();
    if (warp::lane() == 0) warp::arrive(&ring_.emptied[place.slot], 0);
  }

  /// A step's products. Its last two slots are new to this warpgroup, and its next step will not
  /// need the first two. A branch takes as long as two instructions, so constants should be given.
  SPTC_WARP Sums multiply(const Weights& weights, Place place, int lead, bool doubled) const {
    const int count = stencil::warpgroup::reach_of(lead);
    Sums sums{};
    [[maybe_unused]] Sums few{};
    if constexpr (!scaled) {
      await(place.after(count - 2));
      await(place.after(count - 1));
    }
    SPTC_UNROLL
    for (int s = 0; s < stencil::warpgroup::reach_of(most_lead); ++s) {
      if (s >= count) break;
      const int slot = place.after(s).slot;
      const int left = 2 * lead + height - s * height;
      if constexpr (scaled) {
        // The tensor cores cut their sums off, which would bias a long one. So a slot's products
        // start from zero, small parts first, and are added to the rest with rounding.
        if (s >= count - 2) await(place.after(s));
        if (s == 0 || left > 0) {
          const auto worth = warp::read<Array<float, groups>>(&ring_.worth[slot]);
          add_slot(few, weights, s, &ring_.swapped[slot], left, doubled);
          SPTC_UNROLL
          for (int e = 0; e < Results::count; ++e) sums[e] += few[e] * worth[e / 4];
        }
        if (s < 2) release(place.after(s));
      } else {
        add_slot(sums, weights, s, &ring_.swapped[slot], left,
                 doubled || (Large && (rows_.shifted_slots >> s & 1U) != 0));
      }
    }
    if constexpr (!scaled) {
      warp::end_products(sums);
      release(place);
      release(place.after(1));
    }
    return sums;
  }

  /// For slot s of a step, which has `left` more rows. If `doubled`, with both kinds of weights.
  /// The products of floats replace the sums.
  static SPTC_WARP void add_slot(Sums& sums, const Weights& weights, int s, const void* swapped,
                                 int left, bool doubled) {
    const warp::SharedFactor windows(swapped, unit);
    const auto add_rows = [&](int count) {
      const auto add_part = [&](int kind, int part, bool first) {
        SPTC_UNROLL
        for (int r = 0; r < count; ++r) {
          const auto& slices = weights.of_row[kind][s * height + r];
          const warp::SharedFactor row = windows.moved((part * height + r) * groups * unit);
          if constexpr (scaled) {
            warp::multiply(sums, slices, row, weights.metadata[0], first && r == 0);
          } else {
            warp::multiply(sums, slices, row, weights.metadata[kind]);
          }
        }
      };
      if (scaled || s == 0) warp::begin_products(sums);
      if (doubled) {
        add_part(kinds - 1, 0, true);
        if constexpr (scaled) add_part(0, 1, false);
      }
      add_part(0, 0, !doubled);
      if constexpr (scaled) warp::end_products(sums);
    };
    if ((s + 1) * height <= most_rows && (s == 0 || left >= height)) {
      add_rows(height);
    } else if (s > 1 || left > 0) {
      add_rows(2);
    }
  }

  SPTC_WARP void add(int a, const typename Results::Stored& stored, Sums& sums) const {
    const auto scale = static_cast<float>(sweep_.addend[a].scale);
    const Sums values = Results::widen(stored);
    SPTC_UNROLL
    for (int e = 0; e < Results::count; ++e) sums[e] += scale * values[e];
  }

  /// In as few batches as the registers allow.
  SPTC_WARP void complete(stencil::Point first, Sums& sums) const {
    using Batch = ResultRows<T, groups>;
    SPTC_NO_UNROLL
    for (int half = 0; half < 2; ++half, first[0] += Width / 2) {
      auto halves = bit_cast<Array<typename Batch::Sums, 2>>(sums);
      Batch(sweep_, first).template complete<roomy>(halves[0]);
      sums = bit_cast<Sums>(Array<typename Batch::Sums, 2>{halves[1], halves[0]});
    }
  }

  Shared& ring_;
};

}  // namespace sptc::detail::SPTC_BACKEND
