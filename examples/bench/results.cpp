#include "results.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

namespace bench {
namespace {

std::string cause_of(const std::exception& error) {
  const std::string text = error.what();
  // Kokkos has no type of its own for this.
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                             text.find("failed to allocate") != std::string::npos;
  return out_of_memory ? "it does not fit in memory" : text;
}

/// Quotes a text, and keeps a spreadsheet from taking it for a formula.
std::string csv_text(const std::string& text) {
  std::ostringstream out;
  out << std::quoted((text.find_first_of("=+-@\t\r") == 0 ? "'" : "") + text, '"', '"');
  return out.str();
}

std::string fixed(double number, int decimals, int width) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(decimals) << std::setw(width);
  if (number > 0) {
    out << number;
  } else {
    out << "-";
  }
  return out.str();
}

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(text.size() + 1, width), ' ');
  return text;
}

std::string optional(double seconds) {
  std::ostringstream out;
  if (seconds > 0) out << seconds;
  return out.str();
}

template <class Ratio>
double geometric_mean(const std::vector<const Result*>& group, const Ratio& ratio) {
  double sum = 0;
  for (const Result* result : group) sum += std::log(ratio(*result));
  return std::exp(sum / static_cast<double>(group.size()));
}

void write_csv_header(std::ostream& out) {
  out << "operation,input,class,rows,columns,entries,n,layout,precision,requested,method,device,"
         "setup_s,time_s,bytes,error,checksum,baseline,baseline_s,speedup,"
         "vectors,units,refresh_s,extra_bytes,kokkos_kernels_s,control_s,added_s\n";
}

void write_spmv(std::ostream& out, const Result& r) {
  out << padded(sptc::name(r.requested.precision), 10) << padded(sptc::name(r.report.method), 10)
      << fixed(r.time_s * 1e6, 1, 11) << fixed(r.baseline_s * 1e6, 1, 12)
      << fixed(r.control_s * 1e6, 1, 11) << fixed(r.speedup(), 2, 8)
      << fixed(r.bytes / r.time_s * 1e-9, 1, 8) << "  " << r.input
      << (r.report.emulated ? " (emulated)" : "") << std::endl;
}

void write_spmm(std::ostream& out, const Result& r) {
  out << std::setw(4) << r.n << ' ' << padded(r.layout, 7);
  write_spmv(out, r);
}

double work_share(const Result& r) { return static_cast<double>(r.report.extra_bytes) / r.bytes; }

void write_with_work(std::ostream& out, const Result& r) {
  out << padded(r.operation, 11) << fixed(r.time_s * 1e3, 3, 10) << fixed(r.baseline_s * 1e3, 3, 13)
      << fixed(r.speedup(), 2, 8) << fixed(work_share(r), 2, 6) << "  " << r.input
      << (r.details.empty() ? "" : "\n    ") << r.details << std::endl;
}

/// An input on which the rival failed counts only for the work space.
void write_means_with_work(std::ostream& out, const std::vector<Result>& results) {
  std::map<std::string, std::vector<const Result*>> groups;
  for (const Result& r : results)
    groups[padded(r.operation, 11) + padded(r.matrix_class, 12)].push_back(&r);
  if (results.empty()) return;
  out << "\nGeometric means of the speedup over cuSPARSE, on " << results[0].report.device
      << "\noperation  class       inputs no rival   mean  least most work\n";
  for (const auto& [label, group] : groups) {
    std::vector<const Result*> compared;
    double least = 0;
    double work = 0;
    for (const Result* r : group) {
      work = std::max(work, work_share(*r));
      if (r->baseline_s == 0) continue;
      least = compared.empty() ? r->speedup() : std::min(least, r->speedup());
      compared.push_back(r);
    }
    out << label << std::setw(6) << group.size() << std::setw(9) << group.size() - compared.size()
        << fixed(geometric_mean(compared, [](const Result& r) { return r.speedup(); }), 2, 7)
        << fixed(least, 2, 7) << fixed(work, 2, 10) << '\n';
  }
}

void write_stencil(std::ostream& out, const Result& r) {
  const auto rate = [&](double seconds) {
    return fixed(seconds > 0 ? static_cast<double>(r.rows) * r.n / seconds * 1e-9 : 0, 2, 11);
  };
  out << padded(sptc::name(r.report.precision), 10) << padded(sptc::name(r.requested.method), 10)
      << padded(sptc::name(r.report.method), 8) << std::setw(5) << r.n << rate(r.time_s)
      << rate(r.control_s) << rate(r.baseline == "direct" ? 0 : r.baseline_s) << "  " << r.input
      << (r.report.emulated ? " (emulated)" : "")
      << (r.baseline == "direct" ? "" : " against " + r.baseline) << std::endl;
}

void write_halo(std::ostream& out, const Result& r) {
  out << r.layout << std::setw(6) << r.n << std::setw(9) << r.entries
      << fixed(r.bytes * 1e-3, 1, 10) << fixed(r.time_s * 1e6, 1, 11)
      << fixed(r.added_s * 1e6, 1, 9) << fixed(r.baseline_s * 1e6, 1, 11)
      << fixed(r.control_s * 1e6, 1, 13) << "  " << r.input << std::endl;
}

}  // namespace

const Table halo_table{
    "ghosts steps messages   sent/kB packing/us added/us product/us with halo/us  input\n",
    write_halo};
const Table spmv_table{
    "precision method        time/us baseline/us control/us speedup    GB/s  input\n", write_spmv};
const Table spmm_table{
    "   n layout precision method        time/us baseline/us control/us speedup    GB/s  input\n",
    write_spmm};
const Table spgemm_table{
    "Work is sptc's peak work space over the memory of the factors and the result. Each of\n"
    "cuSPARSE's algorithms is shown with the milliseconds of its first product and of reuse.\n"
    "product       time/ms  cuSPARSE/ms speedup  work  input\n",
    write_with_work, write_means_with_work};
const Table sweep_table{
    "Work is the memory that sptc keeps over that of the triangle. Each of sptc's two orders is\n"
    "shown with the milliseconds of its analysis and of its solve. An analysis allocates.\n"
    "operation     time/ms  cuSPARSE/ms speedup  work  input\n",
    write_with_work, write_means_with_work};
const Table stencil_table{
    "precision requested method  steps G points/s     direct      rival  input\n", write_stencil};

void write_csv(std::ostream& out, const Result& r) {
  out << r.operation << ',' << csv_text(r.input) << ',' << r.matrix_class << ',' << r.rows << ','
      << r.columns << ',' << r.entries << ',' << r.n << ',' << r.layout << ','
      << sptc::name(r.requested.precision) << ',' << sptc::name(r.requested.method) << ','
      << sptc::name(r.report.method) << ',' << csv_text(r.report.device) << ','
      << r.report.setup_seconds << ',' << r.time_s << ',' << std::llround(r.bytes) << ',' << r.error
      << ',' << std::setprecision(17) << r.checksum << std::setprecision(6) << ',' << r.baseline
      << ',' << r.baseline_s << ',' << r.speedup() << ',' << r.vectors << ','
      << (r.report.emulated ? "emulated " : "") << r.report.units << ',' << optional(r.refresh_s)
      << ',' << r.report.extra_bytes << ',' << optional(r.kokkos_kernels_s) << ','
      << optional(r.control_s) << ',' << optional(r.added_s) << std::endl;
}

void protect_inputs(const std::string& output) {
  const std::filesystem::path path = output;
  if (path.extension() == ".mtx" || path.stem().extension() == ".mtx" ||
      path.extension() == ".msh") {
    throw std::invalid_argument("will not write over " + output + ", which is named like an input");
  }
}

Log::Log(std::string csv, const Table& table) : path_(std::move(csv)), table_(table) {
  protect_inputs(path_);
  if (!path_.empty()) csv_.open(path_);
  write_csv_header(csv_);
  check_csv();
  std::cout << table_.header;
}

void Log::check_csv() const {
  if (!path_.empty() && !csv_) throw std::runtime_error("cannot write " + path_);
}

void Log::attempt(const std::string& input, std::size_t count, const std::function<void()>& work) {
  if (count > 1) std::cerr << '[' << ++attempts_ << '/' << count << "] " << input << std::endl;
  try {
    work();
  } catch (const std::exception& error) {
    const std::string cause = cause_of(error);
    std::cerr << "sptc-bench: " << (cause.rfind(input, 0) == 0 ? "" : input + ": ") << cause
              << '\n';
    ++failures_;
  }
  check_csv();
}

void Log::add(const Result& result) {
  table_.write(std::cout, result);
  write_csv(csv_, result);
  results_.push_back(result);
}

void write_means(std::ostream& out, const std::vector<Result>& results) {
  std::map<std::string, std::vector<const Result*>> groups;
  for (const Result& r : results) {
    groups[padded(r.matrix_class, 12) + padded(sptc::name(r.requested.precision), 10) +
           padded(sptc::name(r.requested.method), 10) + fixed(r.n, 0, 4)]
        .push_back(&r);
  }
  if (results.empty()) return;
  out << "\nGeometric means of the speedup over " << results[0].baseline << ", on "
      << results[0].report.device
      << "\nclass       precision requested    n inputs   mean  least control\n";
  for (const auto& [label, group] : groups) {
    double least = group[0]->speedup();
    for (const Result* r : group) least = std::min(least, r->speedup());
    out << label << std::setw(7) << group.size()
        << fixed(geometric_mean(group, [](const Result& r) { return r.speedup(); }), 2, 7)
        << fixed(least, 2, 7)
        << fixed(geometric_mean(group,
                                [](const Result& r) {
                                  return r.control_s > 0 ? r.baseline_s / r.control_s : 0;
                                }),
                 2, 8)
        << '\n';
  }
}

}  // namespace bench
