// The bytes of a file, decompressed if its first bytes say gzip or xz.
#pragma once

#include <memory>
#include <string>

namespace sptc::detail {

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Fills the buffer, unless the file ends first, and returns the count of bytes.
  virtual std::size_t read(char* buffer, std::size_t size) = 0;
};

/// This and `read` throw std::runtime_error with the cause; the caller adds the file's name.
std::unique_ptr<ByteSource> open_bytes(const std::string& path);

}  // namespace sptc::detail
