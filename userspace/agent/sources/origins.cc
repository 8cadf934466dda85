#include "agent/sources/origins.h"

#include <spdlog/spdlog.h>

#include "kernel/describe_handle.h"
#include "kernel/python_file.h"
#include "model/text.h"

namespace leakwatch {

Origins::Origins(Probes& probes, const RunTable& runs, Executor& executor, JobOutput& job_output)
    : probes_(probes), runs_(runs), executor_(executor), job_output_(job_output) {
  probes.set_annotator(this);
}

Origins::~Origins() { probes_.set_annotator(nullptr); }

void Origins::take_record(std::string_view record) {
  const auto& header = *reinterpret_cast<const lw_header*>(record.data());
  if (header.type == LW_STACK) {
    book_.add_stack(reinterpret_cast<const lw_stack&>(header), record.substr(offsetof(lw_stack, native)));
  } else if (header.type == LW_PYTHON_CODE) {
    book_.add_python_code(reinterpret_cast<const lw_python_code&>(header));
  } else if (header.type == LW_CODE_MAPPED) {
    std::string path = join_path(record.substr(offsetof(lw_code_mapped, path)));
    look_for_python(header.run, static_cast<int>(header.pid),
                    book_.add_mapping(reinterpret_cast<const lw_code_mapped&>(header), std::move(path)));
    open_needed_files();
  }
}

void Origins::on_event(const Event& event, const WatchedRun* run) {
  if (const auto* adopted = std::get_if<Adopted>(&event.what); adopted && run)
    list_mappings(run->key(), {event.pid, adopted->born_ns});
  open_needed_files();
}

std::optional<std::uint64_t> Origins::program_of(RunKey run, int pid) const {
  const WatchedRun* watched = runs_.find(run);
  const LiveProcess* process = watched ? watched->state().find_process(pid) : nullptr;
  return process ? std::optional(process->program.inode) : std::nullopt;
}

JobTag Origins::turn_of(RunKey run) const {
  const WatchedRun* watched = runs_.find(run);
  return {JobLane::symbols, watched ? watched->description().uid : JobTag::kAgent};
}

// The probes did not see what a process mapped before it joined the run.
void Origins::list_mappings(RunKey run, Identity process) {
  executor_.submit(
      turn_of(run),
      [process] {
        const auto directory = ProcessDirectory::open(process);
        return directory ? list_code_mappings(*directory, process.pid) : std::vector<ListedMapping>();
      },
      [this, run, pid = process.pid,
       program = program_of(run, process.pid)](const std::vector<ListedMapping>& listed) {
        if (program_of(run, pid) != program) return;
        for (const ListedMapping& mapping : listed)
          look_for_python(run, pid, book_.add_mapping(run, pid, mapping));
      });
}

void Origins::look_for_python(RunKey run, int pid, const MappedCode& code) {
  if (!is_named_like_python(code.file->path())) return;
  const Result<std::optional<python_layout>> refusal = fail("too many programs are waiting to be inspected");
  executor_.submit_or(
      turn_of(run), [this, pid, code] { return pythons_.layout_in(pid, code); },
      [this, run, pid](const Result<std::optional<python_layout>>& layout) {
        if (layout && *layout) probes_.set_python(pid, **layout);
        if (layout) return;
        const std::string line =
            fmt::format("the findings of pid {} will lack Python's lines: {}", pid, layout.error().message);
        spdlog::warn("{}", printable(line));
        job_output_.tell(run, line);
      },
      refusal);
}

void Origins::open_needed_files() {
  for (auto& [pid, code] : book_.take_needed()) {
    if (code.file->fd() >= 0) continue;
    executor_.submit({JobLane::symbols},
                     [pid = pid, code = std::move(code)] { code.file->open(pid, code.mapping()); });
  }
}

}  // namespace leakwatch
