#include "symbolize/worker/messages.h"

#include <bit>

#include "codec/json.h"
#include "codec/report.h"

template <>
struct nlohmann::adl_serializer<python_layout> {
  using Raw = std::array<std::uint8_t, sizeof(python_layout)>;
  static void to_json(nlohmann::json& json, const python_layout& layout) {
    json = std::bit_cast<Raw>(layout);
  }
  static void from_json(const nlohmann::json& json, python_layout& layout) {
    layout = std::bit_cast<python_layout>(json.get<Raw>());
  }
};

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Identity, pid, born_ns);
LEAKWATCH_DEFINE_JSON(Mapping, start, end, offset, path, fd);
LEAKWATCH_DEFINE_JSON(NativeSample, registers, stack);
LEAKWATCH_DEFINE_JSON(SampledProcess, mappings, samples);
LEAKWATCH_DEFINE_JSON(Viewer, uid, role);
LEAKWATCH_DEFINE_JSON(EnvironmentCalls, putenv_offset, unsetenv_offset);
LEAKWATCH_DEFINE_JSON(WorkerJob, live, viewer, observation_seconds, sampled, python, environment_calls_of,
                      limit_seconds);
LEAKWATCH_DEFINE_JSON(Activity, pid, tid, name, doing);
LEAKWATCH_DEFINE_JSON(WorkerAnswer, stack, activity, python, refusal, environment_calls);

std::vector<int> descriptors_of(const WorkerJob& job) {
  std::vector<int> fds{job.environment_calls_of};
  if (job.python) fds.push_back(job.python->fd);
  for (const auto& process : job.sampled) {
    for (const auto& mapping : process.mappings) fds.push_back(mapping.fd);
  }
  std::erase(fds, -1);
  std::ranges::sort(fds);
  fds.erase(std::unique(fds.begin(), fds.end()), fds.end());
  return fds;
}

// MessagePack, because copies of stacks are not text.
std::string encode_job(const WorkerJob& job) {
  std::string bytes;
  Json::to_msgpack(job, bytes);
  return bytes;
}

Result<WorkerJob> decode_job(std::string_view bytes) {
  return decode<WorkerJob>(Json::from_msgpack(bytes, /*strict=*/true, /*allow_exceptions=*/false));
}

std::string encode_answer(const WorkerAnswer& answer) { return dump(answer) + '\n'; }

Result<WorkerAnswer> decode_answer(std::string_view line) { return decode_text<WorkerAnswer>(line); }

}  // namespace leakwatch
