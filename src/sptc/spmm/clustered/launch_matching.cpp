// Deals slots out to chunks, so that no row has more than two entries in any.
//
// Each lane keeps one chunk open, and a slot goes to the earliest that it fits. If it fits none,
// the earliest is closed with spare slots.
#include <sptc/mma/warp_each.hpp>
#include <sptc/spmm/clustered/format.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

namespace format = spmm::clustered;

struct OpenChunk {
  std::uint32_t place;  ///< of its next slot
  /// The rows that have at least one entry in it, and those that have two.
  std::uint64_t once = 0;
  std::uint64_t twice = 0;
};

struct FirstFit {
  format::Matching m;

  SPTC_WARP void operator()(std::uint32_t number) const {
    constexpr std::uint32_t fits = 1U << 31;
    constexpr std::uint32_t chunk_slots = format::chunk_slots;
    const format::Part part = m.parts[number];
    const int lane = warp::lane();
    OpenChunk chunk{lane * chunk_slots};
    std::uint32_t unopened = mma::warp_size * chunk_slots;
    std::uint32_t last = 0;
    for (std::int64_t done = 0; done < part.count; done += mma::warp_size) {
      const auto batch = static_cast<int>(smaller<std::int64_t>(part.count - done, mma::warp_size));
      const std::int64_t slot = part.first + done + lane;
      const std::uint64_t own_rows = lane < batch ? m.rows[slot] : 0;
      for (int i = 0; i < batch; ++i) {
        const std::uint64_t rows = warp::shuffle(own_rows, i);
        const std::uint32_t best =
            warp::warp_max(((chunk.twice & rows) == 0 ? fits : 0) | (fits - 1 - chunk.place));
        std::uint32_t place = fits - 1 - best % fits;
        if (best < fits) {
          if (chunk.place == place) chunk = {unopened};
          place = unopened;
          unopened += chunk_slots;
        }
        const bool fills = place % chunk_slots == chunk_slots - 1;
        if (chunk.place == place) {
          chunk = fills
                      ? OpenChunk{unopened}
                      : OpenChunk{place + 1, chunk.once | rows, chunk.twice | (chunk.once & rows)};
        }
        if (fills) unopened += chunk_slots;
        if (lane == i) m.places[slot] = static_cast<std::uint16_t>(place);
        last = larger(last, place);
      }
    }
    if (lane == 0) m.tiles[number] = static_cast<std::int32_t>(last / format::slots + 1);
  }
};

}  // namespace

void match_slots(void* stream, const spmm::clustered::Matching& matching) {
  launch_each<48>(stream, matching.count, FirstFit{matching});
}

}  // namespace sptc::detail::SPTC_BACKEND
