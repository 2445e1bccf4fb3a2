#include <sptc/io/byte_source.hpp>

#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace sptc::detail {
namespace {

/// zlib passes on unchanged whatever is not gzip.
class GzipOrPlain final : public ByteSource {
 public:
  explicit GzipOrPlain(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw std::runtime_error(std::string("cannot open it: ") + std::strerror(errno));
  }

  std::size_t read(char* buffer, std::size_t size) override {
    const int count = gzread(file_.get(), buffer, static_cast<unsigned>(size));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
      throw std::runtime_error(std::string("cannot read it: ") + std::strerror(errno));
    }
    if (status != Z_OK) throw std::runtime_error("the gzip data is damaged or cut short");
    return static_cast<std::size_t>(count);
  }

  /// Consumes nothing, so it works on a pipe too.
  bool begins_with(std::string_view magic) {
    std::string start(magic.size(), '\0');
    start.resize(read(start.data(), start.size()));
    std::for_each(start.rbegin(), start.rend(),
                  [this](char byte) { gzungetc(static_cast<unsigned char>(byte), file_.get()); });
    return start == magic;
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

class Xz final : public ByteSource {
 public:
  explicit Xz(std::unique_ptr<ByteSource> compressed) : compressed_(std::move(compressed)) {
    check(lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED));
  }
  ~Xz() override { lzma_end(&stream_); }

  std::size_t read(char* buffer, std::size_t size) override {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(buffer);
    stream_.avail_out = size;
    while (stream_.avail_out > 0 && !ended_) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<const std::uint8_t*>(input_.data());
        stream_.avail_in = compressed_->read(input_.data(), input_.size());
      }
      const lzma_ret status = lzma_code(&stream_, stream_.avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
      ended_ = status == LZMA_STREAM_END;
      if (!ended_) check(status);
    }
    return size - stream_.avail_out;
  }

 private:
  static void check(lzma_ret status) {
    if (status == LZMA_MEM_ERROR) throw std::runtime_error("too little memory to decompress it");
    if (status != LZMA_OK) throw std::runtime_error("the xz data is damaged or cut short");
  }

  std::unique_ptr<ByteSource> compressed_;
  lzma_stream stream_{};
  std::array<char, 1 << 16> input_{};
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_bytes(const std::string& path) {
  auto file = std::make_unique<GzipOrPlain>(path);
  if (file->begins_with("\3757zXZ")) return std::make_unique<Xz>(std::move(file));
  if (file->begins_with("BZh") || file->begins_with("PK\3\4") ||
      file->begins_with("\x28\xB5\x2F\xFD")) {
    throw std::runtime_error(
        "it is compressed by bzip2, zip or zstd; unpack it, or use gzip or xz");
  }
  return file;
}

}  // namespace sptc::detail
