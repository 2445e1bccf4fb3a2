#include <sptc/stencil/matrix/listed_product.hpp>

namespace sptc::detail::stencil {
namespace {

using grid::Cuboid;
using grid::Point;

/// The plain product is y = own x + ghosts g, where g is what the other ranks make as `sent` x.
struct Parts {
  std::vector<ListedEntry> own;
  std::vector<ListedEntry> ghosts;
  std::vector<ListedEntry> sent;
  std::int32_t received = 0;
};

Parts list_parts(const Layout& layout, const Entries& entries, const HaloBoxes& halo) {
  const Cuboid box = layout.owned();
  const auto number = [&](std::int64_t point, int field) {
    return static_cast<std::int32_t>(point * layout.fields + field);
  };
  Parts parts;
  for (const Cuboid& sent : halo.sent) {
    for_points(sent, [&](const Point& p) {
      for (int f = 0; f < layout.fields; ++f)
        parts.sent.push_back({static_cast<int>(parts.sent.size()), number(box.index(p), f), 1});
    });
  }

  // A ghost that is not received is a periodic image of one of the rank's own points.
  const grid::Shell shell(layout.partition.reach_of(layout.part, reach_of(entries)), box);
  std::vector<std::int32_t> place_in_buffer(shell.count(), -1);
  std::int32_t points = 0;
  for (const Cuboid& received : halo.received)
    for_points(received, [&](const Point& p) { place_in_buffer[shell.index(p)] = points++; });
  parts.received = number(points, 0);

  const Blocks single_points = Blocks::of_single_points(box);
  parts.own.reserve(entries.size() * box.count());
  for (const auto& entry : entries) {
    const Coupling& coupling = entry.first;
    const std::vector<double> values = entry.second.on(single_points);
    for_points(layout.coupled(coupling.offset), [&](const Point& p) {
      const std::int32_t row = number(box.index(p), coupling.to);
      const double value = values[box.index(p)];
      Point q = grid::shifted(p, coupling.offset);
      if (!box.contains(q)) {
        if (const std::int32_t place = place_in_buffer[shell.index(q)]; place >= 0)
          return parts.ghosts.push_back({row, number(place, coupling.from), value});
        for (int a = 0; a < 3; ++a) {
          const int period = layout.partition.points(a);
          q[a] = (q[a] % period + period) % period;
        }
      }
      parts.own.push_back({row, number(box.index(q), coupling.from), value});
    });
  }
  return parts;
}

}  // namespace

template <class T>
ListedProduct<T>::ListedProduct(const Layout& layout, const Entries& entries, const HaloBoxes& halo,
                                bool transposed) {
  const auto rows = static_cast<std::int32_t>(layout.owned().count() * layout.fields);
  Parts parts = list_parts(layout, entries, halo);
  outgoing_.resize(parts.sent.size());
  incoming_.resize(parts.received);
  if (transposed) {
    for (auto* part : {&parts.own, &parts.ghosts, &parts.sent}) {
      for (ListedEntry& entry : *part) std::swap(entry.row, entry.column);
    }
    parts.sent.swap(parts.ghosts);
    outgoing_.swap(incoming_);
  }
  own_ = {rows, parts.own, true};
  to_others_ = {static_cast<std::int32_t>(outgoing_.size()), parts.sent, true};
  from_others_ = {rows, parts.ghosts, false};
}

template class ListedProduct<float>;
template class ListedProduct<double>;

}  // namespace sptc::detail::stencil
