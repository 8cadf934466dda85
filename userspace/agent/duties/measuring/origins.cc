#include "agent/duties/measuring/origins.h"

#include "judge/findings/origins.h"
#include "kernel/describe_handle.h"
#include "symbolize/python/layout.h"
#include "symbolize/sampled/naming.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxOriginJobs = 256;
constexpr Nanos kNamingLimitInAlert = 3s;

}  // namespace

Origins::Origins(Agent& agent) : agent_(agent), worker_(agent.loop, "origins") {
  agent.probes.set_annotator(this);
}

Origins::~Origins() { agent_.probes.set_annotator(nullptr); }

void Origins::take_record(std::string_view record) {
  const auto& header = *reinterpret_cast<const lw_header*>(record.data());
  if (header.type == LW_STACK) {
    book_.add_stack(reinterpret_cast<const lw_stack&>(header), record.substr(offsetof(lw_stack, native)));
  } else if (header.type == LW_PYTHON_CODE) {
    book_.add_python_code(reinterpret_cast<const lw_python_code&>(header));
  } else if (header.type == LW_CODE_MAPPED) {
    std::string path = join_path(record.substr(offsetof(lw_code_mapped, path)));
    look_for_python(static_cast<int>(header.pid),
                    book_.add_mapping(reinterpret_cast<const lw_code_mapped&>(header), std::move(path)));
  }
}

void Origins::on_event(const Event& event, WatchedRun* run) {
  if (const auto* adopted = std::get_if<Adopted>(&event.what); adopted && run) {
    list_mappings(run->key, {event.pid, adopted->born_ns});
  }
  open_needed_files();
}

// The probes did not see what a process mapped before it joined the run.
void Origins::list_mappings(RunKey run, Identity process) {
  if (worker_.backlog() >= kMaxOriginJobs) return;
  const auto program_now = [this, run, process]() -> std::optional<std::uint64_t> {
    const WatchedRun* watched = agent_.runs.find(run);
    const LiveProcess* live = watched ? watched->state.find_process(process.pid) : nullptr;
    return live ? std::optional(live->program.inode) : std::nullopt;
  };
  worker_.submit(
      [process] {
        const auto directory = ProcessDirectory::open(process);
        return directory ? list_code_mappings(*directory, process.pid) : std::vector<ListedMapping>();
      },
      [this, run, pid = process.pid, program_now,
       program = program_now()](const std::vector<ListedMapping>& listed) {
        if (program_now() != program) return;
        for (const ListedMapping& mapping : listed)
          look_for_python(pid, book_.add_mapping(run, pid, mapping));
      });
}

void Origins::look_for_python(int pid, const MappedCode& code) {
  if (!is_named_like_python(code.file->path()) || worker_.backlog() >= kMaxOriginJobs) return;
  worker_.submit([this, pid, code] { return pythons_.layout_in(pid, code); },
                 [this, pid](const std::optional<python_layout>& layout) {
                   if (layout) agent_.probes.set_python(pid, *layout);
                 });
}

void Origins::open_needed_files() {
  for (auto& [pid, code] : book_.take_needed()) {
    if (code.file->fd() >= 0 || worker_.backlog() >= kMaxOriginJobs) continue;
    worker_.submit([pid = pid, code = std::move(code)] { code.file->open(pid, code.mapping()); });
  }
}

void Origins::name_memory(const LiveProcess& process, std::function<void(std::vector<Stack>)> then) {
  worker_.submit(
      [shares = process.memory.origins(), pid = process.record.pid] {
        std::vector<Stack> stacks =
            stacks_of(shares, name_origins(origins_to_name(shares), kNamingLimitInAlert));
        for (Stack& stack : stacks) stack.pid = pid;
        return stacks;
      },
      std::move(then));
}

Duty::Epilogue Origins::on_run_ending(WatchedRun& run) {
  book_.forget_run(run.key);
  return nullptr;
}

}  // namespace leakwatch
