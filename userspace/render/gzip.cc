#include "render/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <climits>
#include <functional>

namespace leakwatch {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;

Result<> unpack_blocks(std::string_view packed, Bytes limit_bytes,
                       const std::function<void(std::string_view)>& take) {
  z_stream stream{};
  if (packed.size() > INT_MAX || inflateInit2(&stream, kGzipWindow) != Z_OK)
    return fail("is too large to unpack");
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  std::array<char, 64 * kKiB> block;
  int status = Z_OK;
  while (status == Z_OK && static_cast<Bytes>(stream.total_out) <= limit_bytes) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    take({block.data(), block.size() - stream.avail_out});
  }
  const bool is_too_large = static_cast<Bytes>(stream.total_out) > limit_bytes;
  inflateEnd(&stream);
  if (is_too_large) return fail("unpacks to more than " + format_size(limit_bytes));
  if (status != Z_STREAM_END)
    return fail(status == Z_BUF_ERROR ? "is cut short" : "is damaged, or is not gzip");
  return {};
}

}  // namespace

// It is measured first, so that a megabyte which claims a terabyte takes no memory.
Result<std::string> gunzip(std::string_view packed, Bytes limit_bytes) {
  std::size_t size = 0;
  std::string bytes;
  return unpack_blocks(packed, limit_bytes, [&](std::string_view block) { size += block.size(); })
      .and_then([&] {
        bytes.reserve(size);
        return unpack_blocks(packed, limit_bytes, [&](std::string_view block) { bytes += block; });
      })
      .map([&] { return std::move(bytes); });
}

Result<std::string> gzip(std::string_view bytes) {
  constexpr int kLevel = 3;  // higher ones take twice as long for a tenth less
  if (bytes.size() > INT_MAX) return fail("there is too much to compress");
  z_stream stream{};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    return fail("there is no memory to compress with");
  }
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int status = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) return fail("compression failed");
  return packed;
}

}  // namespace leakwatch
