// What an SpMV or SpMM method of sptc's own tells the chooser: whether it applies, what it would
// cost, and how to make its Format, which builds, refreshes and applies.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <sptc/core/options.hpp>
#include <sptc/sparse/survey.hpp>

namespace sptc::detail {

class Format;
struct Request;

/// Classes of speed, the fastest first. Bytes tell apart only the methods of one class.
enum class Speed {
  vector_bound,  ///< it reads little but x and y
  tensor_cores,  ///< it outruns scalar units, even those that read fewer bytes
  matrix_bound,  ///< its time goes with the matrix data that it reads
  declined,      ///< `auto` is not to take it
};

/// What a product would cost.
struct Estimate {
  Speed speed = Speed::declined;
  std::int64_t product_bytes = 0;  ///< matrix data read by one product
  std::string reason{};            ///< for the report: why it is taken, or declined
};

/// Surveys the matrix, which takes as long as several products.
using LazySurvey = std::function<Survey()>;

struct MethodDefinition {
  /// Makes a format that has surveyed the matrix, and is not built yet.
  std::unique_ptr<Format> (*survey)(Request&) = nullptr;

  /// For SpMV under `auto`, both pure; null if it is never a candidate. `best_speed` bounds the
  /// estimate's by the counts alone, so that a method that cannot win is not surveyed.
  Speed (*best_speed)(const Problem&, Precision) = nullptr;
  Estimate (*estimate)(const Problem&, Precision, const LazySurvey&) = nullptr;
  /// Optional: a hopeful guess at the survey, from a few rows of an unchecked matrix on the host.
  /// If the estimate declines even that, the matrix is not surveyed.
  std::optional<Survey> (*sample)(const Csr&, bool transposed, Precision) = nullptr;

  /// Whether a host runs it only in the emulator, where `tune` passes it over.
  bool emulated_on_host = false;
  Precision highest_precision = Precision::fp64;
  /// Whether it runs on a GPU of this compute capability; null if it runs on all that sptc serves.
  bool (*runs_on)(int capability) = nullptr;
};

/// Each method's folder defines its own.
template <Method>
MethodDefinition define_method();

#define SPTC_METHOD(method, family) \
  template <>                       \
  MethodDefinition define_method<Method::method>();
#include <sptc/core/method_table.hpp>
#undef SPTC_METHOD

}  // namespace sptc::detail
