#include <sptc/stencil/matrix/host_table.hpp>

#include <algorithm>
#include <cmath>

namespace sptc::detail::stencil {
namespace {

/// Chunks that follow each other within one block are of one kind. This gives each kind's blocks.
std::vector<int> number_chunks(const Blocks& blocks, std::vector<std::int64_t>& kind_of_chunk) {
  const grid::Cuboid& box = blocks.box;
  std::vector<int> places;
  for (int x = box.begin[0]; x < box.end[0]; x += chunk_width) {
    std::array<int, chunk_width> own{};
    for (int i = 0; i < chunk_width; ++i)
      own[i] = blocks.place_of(0, std::min(x + i, box.end[0] - 1));
    if (places.empty() || !std::equal(own.begin(), own.end(), places.end() - chunk_width))
      places.insert(places.end(), own.begin(), own.end());
    kind_of_chunk.push_back(static_cast<std::int64_t>(places.size()) / chunk_width - 1);
  }
  return places;
}

template <class T>
const T* store_weights(const Executor& executor, Allocations& memory, const TermGroups& groups,
                       std::array<std::vector<std::int64_t>, 3>& block) {
  const Blocks& blocks = groups.blocks;
  const grid::Cuboid all = blocks.all();
  const std::vector<int> places = number_chunks(blocks, block[0]);
  const auto kinds = static_cast<std::int64_t>(places.size()) / chunk_width;
  const std::int64_t lines = all.count() / all.end[0];
  const std::int64_t of_a_chunk = std::int64_t{chunk_width} * (groups.count(FieldTerms::scaled) +
                                                               groups.count(FieldTerms::by_block));
  for (std::int64_t& kind : block[0]) kind *= of_a_chunk;
  for (int a = 1; a < 3; ++a) {
    for (int i = blocks.box.begin[a]; i < blocks.box.end[a]; ++i)
      block[a].push_back(blocks.place_of(a, i) * kinds * of_a_chunk * (a == 1 ? 1 : all.end[1]));
  }
  T* const weights =
      static_cast<T*>(memory.allocate(executor, lines * kinds * of_a_chunk * sizeof(T)));
  T* of_term = weights;
  for (const auto& own : groups.of_field) {
    for (const int group : {FieldTerms::scaled, FieldTerms::by_block}) {
      for (const auto& [coupling, function] : own[group]) {
        const std::vector<double> values = function->weights().on(blocks);
        for (std::int64_t chunk = 0; chunk < lines * kinds; ++chunk) {
          const double* of_line = values.data() + chunk / kinds * all.end[0];
          const int* place = places.data() + chunk % kinds * chunk_width;
          for (int i = 0; i < chunk_width; ++i) of_term[chunk * of_a_chunk + i] = of_line[place[i]];
        }
        of_term += chunk_width;
      }
    }
  }
  return weights;
}

template <class T>
const T* store_values(const Executor& executor, Allocations& memory, const Layout& layout,
                      const TermGroups& groups, const HostTable& table) {
  if (table.values_of_a_chunk == 0) return nullptr;
  const grid::Cuboid& box = table.box;
  const Blocks points = Blocks::of_single_points(box);
  const std::int64_t chunks = box.count() / box.extent(0) * table.chunks_in_a_line();
  T* const all =
      static_cast<T*>(memory.allocate(executor, chunks * table.values_of_a_chunk * sizeof(T)));
  const grid::Cuboid reached = layout.partition.reach_of(
      layout.part, grid::shifted(grid::shifted(box.end, box.begin, -1), table.radius));
  T* of_term = all;
  const auto store = [&](const Piecewise& function, const Point& offset) {
    function.lend(points, [&](const std::vector<double>& values) {
      T* to = of_term;
      for (std::int64_t line = 0; line < box.count(); line += box.extent(0)) {
        for (int x = 0; x < box.extent(0); x += chunk_width, to += table.values_of_a_chunk) {
          for (int i = 0; i < chunk_width; ++i) {
            const std::int64_t point = line + std::min(x + i, box.extent(0) - 1);
            const bool is_kept = std::isfinite(values[point]) ||
                                 reached.contains(grid::shifted(box.point(point), offset));
            to[i] = is_kept ? values[point] : 0;
          }
        }
      }
    });
    of_term += chunk_width;
  };
  for (int f = 0; f < layout.fields; ++f) {
    if (const Piecewise* factor = groups.factor_of(f)) store(*factor, {});
    for (const auto& [coupling, function] : groups.of_field[f][FieldTerms::by_point])
      store(*function, coupling.offset);
  }
  return all;
}

}  // namespace

HostTable::HostTable(const Executor& executor, Allocations& memory, const Layout& layout,
                     const TermGroups& groups, Storage storage_of_values)
    : storage(storage_of_values),
      box(groups.blocks.box),
      radius(groups.radius),
      values_of_a_chunk(std::int64_t{chunk_width} *
                        (groups.count(FieldTerms::by_point) + groups.count_factors())) {
  for (const auto& own : groups.of_field) {
    FieldTerms& listed = of_field.emplace_back();
    listed.starts[0] = static_cast<int>(terms.size());
    for (int group = 0; group < FieldTerms::groups; ++group) {
      for (const auto& [coupling, function] : own[group]) terms.push_back(coupling);
      listed.starts[group + 1] = static_cast<int>(terms.size());
    }
  }
  const auto store = [&](auto number) {
    using T = decltype(number);
    weights = store_weights<T>(executor, memory, groups, block);
    values = store_values<T>(executor, memory, layout, groups, *this);
  };
  storage == Storage::fp64 ? store(double{}) : store(float{});
}

}  // namespace sptc::detail::stencil
