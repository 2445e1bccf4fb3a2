#include <sptc/stencil/warpgroup/tiles.hpp>

#include <algorithm>

#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil::warpgroup {
namespace {

/// From the lanes' registers to the cores of the left factor.
void write_slice(const band::Piece* lanes, band::Piece* cores) {
  for (int lane = 0; lane < mma::warp_size; ++lane) {
    for (int word = 0; word < 4; ++word)
      cores[word % 2 * 16 + word / 2 * 8 + lane / 4].words[lane % 4] = lanes[lane].words[word];
  }
}

/// A tile's input plane p meets slice 2 lead - p + w for the results of warp w.
bool list_instructions(const std::vector<Span>& spans, Layout& layout) {
  const int planes = layout.volume ? 1 : mma::warpgroup_warps + 2 * layout.lead;
  std::int16_t count = 0;
  for (int list = 0; list < 2 * layout.stages(); ++list) {
    for (const Span& span : spans) {
      for (int plane = list / 2; plane < list / 2 + planes; ++plane) {
        const int slice = 2 * layout.lead - plane - span.first;
        if (span.pass.shifted != list % 2 || slice < -padding || slice >= span.length) continue;
        if (count == most_instructions) return false;
        layout.instruction[count++] = {
            static_cast<std::uint16_t>(span.place + slice),
            static_cast<std::uint16_t>(layout.volume ? layout.halo + span.pass.row : plane)};
      }
    }
    layout.start[list + 1] = count;
  }
  return true;
}

}  // namespace

std::optional<Layout> lay_out(const std::vector<Term>& terms, band::MmaKind mma_kind,
                              Storage storage, int dimensions) {
  if (!is_served(mma_kind, storage) || dimensions == 1) return {};
  const Point radii = radii_of(terms);
  Layout layout{};
  layout.volume = dimensions == 3;
  layout.split = mma_kind.precision == Precision::fp32;
  layout.lead = radii[2];
  layout.halo = radii[1];
  layout.rows = layout.volume ? tile_height(true) + 2 * radii[1] : tile_depth(false) + 2 * radii[2];
  const std::vector<Span> spans = find_spans(terms);
  if (spans.empty() || !list_instructions(spans, layout)) return {};
  layout.slices = spans.back().place + spans.back().length + padding;
  const int fetched = layout.rows * fetched_row_bytes(bytes_of(storage));
  layout.group_bytes =
      layout.rows * unit_bytes + divide_up(fetched, mma::core_bytes) * mma::core_bytes + note_bytes;
  const int room = mma::hopper_shared_bytes - layout.shared_bytes();
  layout.groups = std::min(room / layout.group_bytes, most_groups(bytes_of(storage)));
  if (layout.groups < 2) return {};
  return layout;
}

std::vector<band::Piece> pack(const std::vector<Term>& terms, const Layout& layout,
                              const band::Packed& packed) {
  constexpr int lanes = mma::warp_size;
  std::vector<band::Piece> memory(metadata_pieces + layout.table_bytes() / sizeof(band::Piece));
  const band::Band band = packed.in(packed.memory.data());
  for (int lane = 0; lane < lanes; ++lane)
    memory[lane / 4].words[lane % 4] = band.metadata[lane % 4 / 2 * lanes + (lane & ~2)];
  const int parts = layout.split ? 2 : 1;
  const band::Piece* weights = band.weights;
  for (const Span& span : find_spans(terms)) {
    for (int slice = 0; slice < span.length; ++slice) {
      for (int part = 0; part < parts; ++part) {
        const int from = ((span.first + slice) * parts + part) * lanes;
        const int to = metadata_pieces + (part * layout.slices + span.place + slice) * lanes;
        write_slice(weights + from, &memory[to]);
      }
    }
    weights += std::ptrdiff_t{2 * layout.lead + 1} * parts * lanes;
  }
  return memory;
}

}  // namespace sptc::detail::stencil::warpgroup
