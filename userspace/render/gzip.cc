#include "render/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <climits>

namespace leakwatch {

Result<std::string> gzip(std::string_view bytes) {
  constexpr int kLevel = 3;  // higher ones take twice as long for a tenth less
  constexpr int kGzipWindow = MAX_WBITS + 16;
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
