#include <sptc/options.hpp>

#include <array>
#include <stdexcept>
#include <string>

namespace sptc {
namespace {

// In the order of the enumerators.
constexpr std::array method_names{"auto", "csr", "strips"};
constexpr std::array precision_names{"native", "fp64", "fp32", "tf32", "f16", "bf16"};

template <class Enum, class Names>
Enum parse(std::string_view text, const Names& names, const std::string& what) {
  std::string valid;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (text == names[i]) return static_cast<Enum>(i);
    valid += (i == 0 ? "" : ", ") + std::string(names[i]);
  }
  throw std::invalid_argument("sptc: unknown " + what + " '" + std::string(text) +
                              "'; the valid values are " + valid);
}

}  // namespace

const char* name(Method method) { return method_names.at(static_cast<std::size_t>(method)); }

const char* name(Precision precision) {
  return precision_names.at(static_cast<std::size_t>(precision));
}

Method parse_method(std::string_view text) { return parse<Method>(text, method_names, "method"); }

Precision parse_precision(std::string_view text) {
  return parse<Precision>(text, precision_names, "precision");
}

}  // namespace sptc
