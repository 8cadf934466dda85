#include "render/pprof.h"

#include <map>
#include <protozero/pbf_writer.hpp>

#include "model/text.h"
#include "render/gzip.h"

namespace leakwatch {
namespace {

using protozero::pbf_writer;

// The field numbers of perftools.profiles.Profile and its parts.
namespace proto {
enum Profile {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string_table,
  time_nanos = 9,
  default_type = 14
};
enum ValueType { type = 1, unit };
enum Sample { location_ids = 1, values, label };
enum Label { key = 1, text };
enum Mapping { mapping_id = 1, has_functions = 7 };
enum Location { location_id = 1, in_mapping, line = 4 };
enum Line { in_function = 1, number };
enum Function { function_id = 1, name, file = 4 };
}  // namespace proto

class ProfileWriter {
 public:
  explicit ProfileWriter(double started_at) {
    add_sample_type("handles_left", "count");
    add_sample_type("inuse_space", "bytes");
    profile_.add_int64(proto::default_type, string_id("inuse_space"));
    profile_.add_int64(proto::time_nanos, from_seconds(started_at).count());
    pbf_writer mapping(profile_, proto::mapping);  // tells pprof that there is nothing to symbolize
    mapping.add_uint64(proto::mapping_id, 1);
    mapping.add_bool(proto::has_functions, true);
  }

  void add_sample(const Finding& finding, const std::vector<Frame>& frames, std::int64_t handles,
                  Bytes bytes) {
    std::vector<std::uint64_t> locations;
    locations.reserve(frames.size());
    for (const Frame& frame : frames) locations.push_back(location_id(frame));
    const std::array values{handles, bytes};
    pbf_writer sample(profile_, proto::sample);
    sample.add_packed_uint64(proto::location_ids, locations.begin(), locations.end());
    sample.add_packed_int64(proto::values, values.begin(), values.end());
    add_label(sample, "finding", finding.what);
    if (finding.tests.size() == 1) add_label(sample, "test", finding.tests.front());
  }

  std::string finish() {
    for (const std::string& text : strings_) profile_.add_string(proto::string_table, text);
    return bytes_;
  }

 private:
  void add_sample_type(std::string_view type, std::string_view unit) {
    pbf_writer value(profile_, proto::sample_type);
    value.add_int64(proto::type, string_id(type));
    value.add_int64(proto::unit, string_id(unit));
  }

  void add_label(pbf_writer& sample, std::string_view key, std::string_view text) {
    pbf_writer label(sample, proto::label);
    label.add_int64(proto::key, string_id(key));
    label.add_int64(proto::text, string_id(text));
  }

  std::int64_t string_id(std::string_view text) {
    const auto [entry, is_new] = string_ids_.try_emplace(printable(text), strings_.size());
    if (is_new) strings_.push_back(entry->first);
    return entry->second;
  }

  // Each location has a function of its own, with the same id. pprof merges those of one name.
  std::uint64_t location_id(const Frame& frame) {
    const auto [entry, is_new] = location_ids_.try_emplace(frame, location_ids_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!is_new) return id;
    {
      pbf_writer function(profile_, proto::function);
      function.add_uint64(proto::function_id, id);
      function.add_int64(proto::name, string_id(frame.function));
      function.add_int64(proto::file, string_id(frame.file));
    }
    pbf_writer location(profile_, proto::location);
    location.add_uint64(proto::location_id, id);
    location.add_uint64(proto::in_mapping, 1);
    pbf_writer line(location, proto::line);
    line.add_uint64(proto::in_function, id);
    line.add_int64(proto::number, frame.line.value_or(0));
    return id;
  }

  std::string bytes_;
  pbf_writer profile_{bytes_};
  std::vector<std::string> strings_{""};
  std::map<std::string, std::int64_t> string_ids_{{"", 0}};
  std::map<Frame, std::uint64_t> location_ids_;
};

}  // namespace

Result<std::string> pprof_profile(const Report& report) {
  ProfileWriter profile(report.run.started_at);
  for (const Finding& finding : report.findings) {
    if (is_counted(finding.kind) && finding.kind != FindingKind::handles) continue;
    // What no stack accounts for goes under the finding's name, so that the total is the findings'.
    const bool is_memory = finding.kind == FindingKind::memory || finding.kind == FindingKind::slope;
    Bytes bytes = is_memory ? finding.bytes.value_or(0) : 0;
    std::int64_t handles = finding.kind == FindingKind::handles ? finding.count.value_or(0) : 0;
    for (const Stack& stack : finding.stacks) {
      if (stack.frames.empty() || (!stack.bytes && !stack.count)) continue;
      profile.add_sample(finding, stack.frames, stack.count.value_or(0), stack.bytes.value_or(0));
      bytes -= stack.bytes.value_or(0);
      handles -= stack.count.value_or(0);
    }
    if (bytes <= 0 && handles <= 0) continue;
    profile.add_sample(finding, {{.function = "[no stack] " + finding.what}},
                       std::max<std::int64_t>(handles, 0), std::max<Bytes>(bytes, 0));
  }
  return gzip(profile.finish());
}

}  // namespace leakwatch
