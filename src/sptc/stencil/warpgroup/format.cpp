#include <sptc/stencil/warpgroup/format.hpp>

namespace sptc::detail::stencil::warpgroup {

bool is_served(band::MmaKind mma_kind, Storage storage) {
  const bool f16 = mma_kind.precision == Precision::f16 || mma_kind.precision == Precision::fp32;
  return mma_kind.sparse && f16 && storage != Storage::fp64;
}

std::vector<Span> find_spans(const std::vector<Term>& terms) {
  std::vector<Span> spans;
  int place = padding;
  for (const band::Pass& pass : band::find_passes(terms, true)) {
    Span span{pass, 0, 1, place};
    while ((pass.slices >> span.first & 1U) == 0) ++span.first;
    while (pass.slices >> (span.first + span.length) != 0) ++span.length;
    spans.push_back(span);
    place += span.length + padding;
  }
  return spans;
}

int common_skew(const Sweep& sweep) {
  const int chunk = 16 / bytes_of(sweep.storage);
  if (sweep.x.stride[1] % chunk != 0 || sweep.x.stride[2] % chunk != 0) return -1;
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(sweep.x.origin) % 16);
}

}  // namespace sptc::detail::stencil::warpgroup
