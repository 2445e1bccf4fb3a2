#include <sptc/stencil/patches.hpp>

#include <map>

namespace sptc::detail::stencil {
namespace {

/// On one axis, a tile and the place at which it sees a site: the site's own, or a periodic image.
struct Sighting {
  int tile;
  int at;
};

/// The tiles whose results are within `reach` of the index.
std::vector<Sighting> sightings(const Blocking& blocking, int a, std::int64_t index, int reach) {
  const Axis& axis = blocking.sweep.axis[a];
  const Region& region = blocking.regions[0];
  const bool periodic = axis.side[0].rule == Boundary::periodic;
  std::vector<Sighting> found;
  if (periodic) index -= (index + reach) / axis.extent * axis.extent;
  for (; index >= -reach && index - reach < axis.extent; index += axis.extent) {
    const auto first = static_cast<int>(larger<std::int64_t>(index - reach, 0));
    const auto last = static_cast<int>(smaller<std::int64_t>(index + reach, axis.extent - 1));
    for (int tile = first / region.tile[a]; tile <= last / region.tile[a]; ++tile)
      found.push_back({tile, static_cast<int>(index)});
    if (!periodic) break;
  }
  return found;
}

/// Calls `body(tile, site)` for each tile that the site reaches in that many steps.
template <class Body>
void for_sightings(const Blocking& blocking, const Point& widened, const Site& site, int steps,
                   const Body& body) {
  const auto along = [&](int a) {
    return sightings(blocking, a, std::int64_t{site.at[a]} + widened[a],
                     steps * blocking.radius[a]);
  };
  const Point& tiles = blocking.regions[0].tiles;
  for (const Sighting& z : along(2)) {
    for (const Sighting& y : along(1)) {
      for (const Sighting& x : along(0)) {
        body((static_cast<std::uint32_t>(z.tile) * tiles[1] + y.tile) * tiles[0] + x.tile,
             Site{{x.at, y.at, z.at}, site.field, site.number});
      }
    }
  }
}

}  // namespace

Patches find_patches(const Task& task, const Blocking& blocking, const Point& widened) {
  struct Lists {
    std::vector<Site> sources;
    std::vector<Site> receivers;
  };
  std::map<std::uint32_t, Lists> lists;
  for (const Site& source : task.sources) {
    for_sightings(
        blocking, widened, source, blocking.degree - 1,
        [&](std::uint32_t tile, const Site& site) { lists[tile].sources.push_back(site); });
  }
  for (const Site& receiver : task.receivers) {
    for_sightings(blocking, widened, receiver, 0, [&](std::uint32_t tile, const Site& site) {
      lists[tile].receivers.push_back(site);
    });
  }
  Patches patches;
  const auto append = [&](const std::vector<Site>& sites) {
    patches.sites.insert(patches.sites.end(), sites.begin(), sites.end());
    return static_cast<int>(patches.sites.size());
  };
  for (auto& [tile, list] : lists) {
    sort_sites(list.sources);
    const int first = static_cast<int>(patches.sites.size());
    patches.tiles.push_back({tile, first, append(list.sources), append(list.receivers)});
  }
  return patches;
}

}  // namespace sptc::detail::stencil
