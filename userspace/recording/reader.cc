#include "recording/reader.h"

#include <fmt/core.h>
#include <zlib.h>

#include "codec/json.h"
#include "model/text.h"
#include "recording/event_codec.h"
#include "recording/format.h"

namespace leakwatch {
namespace {

constexpr auto kHowToRecord = "make one with `leakwatch run --record FILE -- COMMAND`";

auto damaged_recording(std::string_view why) {
  return fail(fmt::format("is damaged: {}", why), "copy or download it again");
}

}  // namespace

void RecordingReader::Closer::operator()(gzFile_s* file) const { gzclose(file); }

Result<RecordingReader> RecordingReader::open(Fd file) {
  RecordingReader reader(gzdopen(file.get(), "rb"));
  if (!reader.file_) return fail_errno("cannot be read");
  file.release();

  const auto line = reader.next_line(kKiB);
  if (!line && line.error().code != EFBIG) return fail(line.error());
  if (line && !*line && reader.buffer_.empty())
    return fail("is empty, or is cut off at its start", kHowToRecord);
  if (reader.buffer_.starts_with("{\"schema\""))
    return fail("is a JSON report or incident, not a recording", "`leakwatch report FILE` shows a report");

  const Json header = parse_json(line.value_or("").value_or("")).value_or(Json());
  if (!header.contains(kRecordingKey)) return fail("is not a leakwatch recording", kHowToRecord);
  if (header[kRecordingKey] != kRecordingFormat) {
    return fail(fmt::format("has format {}, and this leakwatch reads format {}",
                            printable(dump(header[kRecordingKey])), kRecordingFormat),
                "upgrade leakwatch");
  }
  return reader;
}

Result<std::optional<std::string>> RecordingReader::next_line(Bytes limit_bytes) {
  for (std::size_t searched = taken_bytes_;;) {
    const std::size_t end = buffer_.find('\n', searched);
    if (static_cast<Bytes>(std::min(end, buffer_.size()) - taken_bytes_) > limit_bytes)
      return fail(Error{
          fmt::format("is damaged: line {} is over {}", lines_ + 1, format_size(limit_bytes)), {}, EFBIG});
    if (end != std::string::npos) {
      ++lines_;
      const std::size_t start = std::exchange(taken_bytes_, end + 1);
      return buffer_.substr(start, end - start);
    }

    buffer_.erase(0, std::exchange(taken_bytes_, 0));
    searched = buffer_.size();
    std::array<char, 64 * kKiB> block;
    const int bytes = gzread(file_.get(), block.data(), block.size());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) return fail_errno("cannot be read");
    if (status != Z_OK && status != Z_BUF_ERROR)
      return damaged_recording("its compressed data does not check out");
    if (bytes <= 0) return std::nullopt;
    buffer_.append(block.data(), bytes);
  }
}

void RecordingReader::drain(const Sink& sink) {
  while (outcome_) {
    const auto line = next_line(kLongestRecordedLine);
    if (line && !*line) return;
    outcome_ = line.and_then([&](const auto& text) { return take_line(*text, sink); });
  }
}

Result<> RecordingReader::take_line(const std::string& line, const Sink& sink) {
  if (is_complete_) return damaged_recording("something follows its end");
  is_complete_ = trim(line) == kRecordingEnd;
  if (is_complete_) return {};

  auto event = parse_json(line).and_then(decode_event);
  if (!event) return damaged_recording(fmt::format("line {}: {}", lines_, event.error().message));
  if (*event) {
    share_origins(**event);
    sink(**event);
  } else {
    ++unknown_events_;
  }
  return {};
}

// As in the agent, events with the same origin point to the same one.
void RecordingReader::share_origins(Event& event) {
  const auto share = [&](OriginRef& origin) {
    if (origin && !origin->stack) origin = origins_.try_emplace(origin->id, origin).first->second;
  };
  if (auto* taken = std::get_if<MemoryTaken>(&event.what)) share(taken->origin);
  if (auto* seen = std::get_if<HandleSeen>(&event.what)) share(seen->handle.origin);
}

}  // namespace leakwatch
