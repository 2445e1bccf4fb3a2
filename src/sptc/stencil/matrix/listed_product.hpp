// The product with one rank's rows on a CPU, where they are too few, or the grid's lines too short,
// for the kernel of host.cpp. It reads and writes the buffers of the halo's messages in place.
#pragma once

#include <sptc/stencil/matrix/entries.hpp>
#include <sptc/stencil/matrix/row_list.hpp>

namespace sptc::detail::stencil {

/// The boxes of points that a plain product sends and receives, in the order of their buffers.
struct HaloBoxes {
  std::vector<grid::Cuboid> sent;
  std::vector<grid::Cuboid> received;
};

/// Its messages go the other way if it is transposed, so that it needs no other rank's entries.
template <class T>
class ListedProduct {
 public:
  ListedProduct(const Layout& layout, const Entries& entries, const HaloBoxes& halo,
                bool transposed);

  /// Fills the outgoing buffer, and returns it.
  T* pack(const T* x) {
    to_others_.multiply(1, x, 0, nullptr, outgoing_.data());
    return outgoing_.data();
  }
  T* incoming() { return incoming_.data(); }

  /// The couplings among the rank's own points.
  const RowList<T>& own() const { return own_; }
  /// Completes y, which is their result.
  void add_incoming(T alpha, T* y) const {
    from_others_.multiply(alpha, incoming_.data(), 1, y, y);
  }

  std::int64_t bytes() const {
    return own_.bytes() + to_others_.bytes() + from_others_.bytes() +
           static_cast<std::int64_t>((outgoing_.size() + incoming_.size()) * sizeof(T));
  }

 private:
  RowList<T> own_;
  RowList<T> to_others_;
  RowList<T> from_others_;
  std::vector<T> outgoing_;
  std::vector<T> incoming_;
};

}  // namespace sptc::detail::stencil
