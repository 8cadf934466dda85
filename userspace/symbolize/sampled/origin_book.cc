#include "symbolize/sampled/origin_book.h"

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kMaxPythonCodeBytesOfProcess = 8 * kMiB;
constexpr std::size_t kMaxWaiting = 1024;

// Drops what nothing refers to any more, seldom enough that the cost for each entry is constant.
template <typename WeakMap>
void prune_when_doubled(WeakMap& entries, std::size_t& prune_at) {
  if (entries.size() < prune_at) return;
  std::erase_if(entries, [](const auto& entry) { return entry.second.expired(); });
  prune_at = 2 * entries.size() + 64;
}

template <std::size_t Size>
std::string_view filled_part(const char (&field)[Size], std::size_t bytes) {
  return {field, std::min(bytes, Size)};
}

}  // namespace

OriginBook::Image& OriginBook::image_of(RunKey run, int pid) {
  Image& image = images_[pid];
  image.run = run;
  return image;
}

void OriginBook::annotate(Event& event) {
  if (const auto* forked = std::get_if<Forked>(&event.what)) {
    const auto parent = images_.find(forked->parent_pid);
    images_[event.pid] = {.run = event.run,
                          .code = parent == images_.end() ? CodeMap() : parent->second.code};
  } else if (std::holds_alternative<Executed>(event.what) || std::holds_alternative<Exited>(event.what)) {
    images_.erase(event.pid);
  } else if (std::holds_alternative<Boundary>(event.what)) {
    image_of(event.run, event.pid).runs_tests = true;
  } else if (auto* taken = std::get_if<MemoryTaken>(&event.what)) {
    taken->origin = take_waiting(image_of(event.run, event.pid), event, LW_STACK_OF_MEMORY).origin;
  } else if (auto* seen = std::get_if<HandleSeen>(&event.what)) {
    Waiting opener = take_waiting(image_of(event.run, event.pid), event, seen->fd);
    seen->handle.origin = std::move(opener.origin);
    seen->open_for = opener.age;
  }
}

OriginBook::Waiting OriginBook::take_waiting(Image& image, const Event& event, int fd) {
  auto waiting = image.waiting.extract({event.tid, fd});
  if (!waiting) return {};
  // Other processes' files are not held open: that could keep a test from unmounting them.
  for (const MappedCode& code : waiting.mapped().origin->sample->code) {
    if (image.runs_tests && image.code_asked_for.insert(code.start).second)
      needed_.emplace_back(event.pid, code);
  }
  return std::move(waiting.mapped());
}

std::shared_ptr<CodeFile> OriginBook::file_for(const FileKey& key) {
  prune_when_doubled(files_, prune_files_at_);
  auto file = files_[key].lock();
  if (!file) files_[key] = file = std::make_shared<CodeFile>(std::get<0>(key), std::get<1>(key));
  return file;
}

MappedCode OriginBook::add_mapping(const lw_code_mapped& record, std::string path) {
  MappedCode code{record.start, record.end, record.offset,
                  file_for({std::move(path), record.inode, record.size, record.device, record.generation})};
  image_of(record.header.run, static_cast<int>(record.header.pid)).code.add(code);
  // `go test` deletes its program as soon as that has run.
  if (code.file->path().ends_with(".test")) needed_.emplace_back(record.header.pid, code);
  return code;
}

MappedCode OriginBook::add_mapping(RunKey run, int pid, const ListedMapping& listed) {
  const Mapping& mapping = listed.mapping;
  MappedCode code{mapping.start, mapping.end, mapping.offset,
                  std::make_shared<CodeFile>(mapping.path, listed.inode)};
  CodeMap& map = image_of(run, pid).code;
  if (const MappedCode* known = map.find(code.start)) return *known;  // the probes' word is newer
  map.add(code);
  return code;
}

void OriginBook::add_python_code(const lw_python_code& record) {
  Image& image = image_of(record.header.run, static_cast<int>(record.header.pid));
  if (image.python_code_bytes > kMaxPythonCodeBytesOfProcess) return;
  image.python_code_bytes +=
      sizeof(PythonCode) + record.name_bytes + record.file_bytes + record.line_table_bytes;
  image.python_codes[record.id] = std::make_shared<const PythonCode>(PythonCode{
      record.minor_version, python_text(filled_part(record.name, record.name_bytes), record.name_width),
      python_text(filled_part(record.file, record.file_bytes), record.file_width), record.first_line,
      std::string(filled_part(record.line_table, record.line_table_bytes))});
}

void OriginBook::add_stack(const lw_stack& record, std::string_view native) {
  Image& image = image_of(record.header.run, static_cast<int>(record.header.pid));
  std::vector<PythonCall> python;
  for (const auto& [id, offset] :
       std::span(record.python, std::min<std::size_t>(record.python_depth, LW_PYTHON_FRAMES))) {
    const auto code = image.python_codes.find(id);
    if (code == image.python_codes.end()) break;
    python.push_back({code->second, offset});
  }
  Registers registers{};
  registers[kInstructionPointer] = record.registers.instruction;
  registers[kStackPointer] = record.registers.stack;
  registers[kFramePointer] = record.registers.frame;
  registers[kExtraRegister] = record.registers.extra & kAddressMask;
  SampledStack origin = sample_stack(image.code, registers, native, std::move(python));
  origin.pid = static_cast<int>(record.header.pid);

  if (image.waiting.size() >= kMaxWaiting) image.waiting.clear();  // their events were lost
  image.waiting[{record.header.tid, record.fd}] = {intern(image, std::move(origin)),
                                                   Nanos(record.header.time_ns - record.taken_ns)};
}

OriginRef OriginBook::intern(Image& image, SampledStack origin) {
  prune_when_doubled(image.origins, image.prune_at);
  std::weak_ptr<const Origin>& known = image.origins[origin.fingerprint];
  OriginRef kept = known.lock();
  if (kept) return kept;
  known = kept = std::make_shared<const Origin>(
      Origin{++last_id_, std::make_shared<const SampledStack>(std::move(origin))});
  return kept;
}

void OriginBook::forget_run(RunKey run) {
  std::erase_if(images_, [&](const auto& entry) { return entry.second.run == run; });
}

}  // namespace leakwatch
