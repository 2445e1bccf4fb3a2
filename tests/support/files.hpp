// Files for tests: temporary ones, and real data if SPTC_TEST_DATA names a folder of it.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace test {

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& bytes) {
    static int count = 0;
    path_ = testing::TempDir() + "sptc-" + std::to_string(getpid()) + "-" + std::to_string(++count);
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

using Record = std::map<std::string, std::string>;

/// The lines of $SPTC_TEST_DATA/folder/expected.tsv, with "file" made a path; none if it is absent.
inline std::vector<Record> expected_results(const std::string& folder) {
  const char* root = std::getenv("SPTC_TEST_DATA");
  if (root == nullptr) return {};
  const std::filesystem::path base = std::filesystem::path(root) / folder;
  std::ifstream in(base / "expected.tsv");
  std::vector<Record> records;
  std::string header;
  std::getline(in, header);
  for (std::string line; std::getline(in, line);) {
    std::istringstream names(header);
    std::istringstream fields(line);
    Record& record = records.emplace_back();
    for (std::string name; std::getline(names, name, '\t');)
      std::getline(fields, record[name], '\t');
    record["file"] = base / record["file"];
  }
  return records;
}

/// Those of the folder "matrices", without the complex ones.
inline std::vector<Record> real_matrices() {
  std::vector<Record> records;
  for (const Record& record : expected_results("matrices")) {
    if (record.at("sum_y").back() != 'i') records.push_back(record);
  }
  return records;
}

}  // namespace test
