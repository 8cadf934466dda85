#include "kernel/probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "bpf/stack_records.h"
#include "kernel/decode.h"
#include "kernel/files.h"
#include "kernel/machine.h"
#include "kernel/requirements.h"
#include "kernel/spawn.h"
#include "kernel/syscall_table.h"
#include "model/fd.h"
#include "model/text.h"
#include "probes.skel.h"

namespace leakwatch {
namespace {

constexpr std::uint32_t kBusyRingBytes = 8 * kMiB;
constexpr std::uint32_t kRestingRingBytes = kMiB;
constexpr Nanos kRestAfter = 10s;         // so that runs which follow each other do not each wait for a ring
constexpr int kEventsPerDrain = 200'000;  // more than a full ring holds of the common ones
static_assert(sizeof(lw_stack) >= std::max({sizeof(lw_boundary), sizeof(lw_program), sizeof(lw_python_code)}),
              "the ring is mapped for a stack as its largest record");
constexpr Bytes kLargestCensus = 256 * kMiB;

constexpr std::array<const char*, LW_LOSS_COUNT> kLossNames{
    "ring_full", "flood", "process_table_full", "handle_table_full", "no_kernel_memory", "detail_dropped"};

int print_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  static const bool wanted = std::getenv("LEAKWATCH_BPF_LOG") != nullptr;
  return wanted && level != LIBBPF_DEBUG ? std::vfprintf(stderr, format, arguments) : 0;
}

tl::unexpected<Error> refusal(std::string_view action) {
  Error error = fail_errno(action).value();
  error.hint = "leakwatch needs Linux 6.1 or later with BPF tracing; LEAKWATCH_BPF_LOG=1 shows the details";
  return fail(std::move(error));
}

// Runs the program at each page fault in user mode, by a counter on each CPU that overflows every time.
Result<> attach_to_page_faults(const bpf_program* program, Links& links) {
  perf_event_attr faults{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof faults, .config = PERF_COUNT_SW_PAGE_FAULTS};
  faults.sample_period = 1;
  faults.sample_type = PERF_SAMPLE_ADDR;
  faults.exclude_kernel = true;
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    Fd counter(static_cast<int>(syscall(SYS_perf_event_open, &faults, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!counter && errno == ENODEV) continue;  // the CPU is offline
    if (!counter || !links.emplace_back(bpf_program__attach_perf_event(program, counter.get())))
      return refusal("cannot attach to page faults");
    counter.release();  // the link closes it
  }
  return {};
}

}  // namespace

void LinkCloser::operator()(bpf_link* link) const { bpf_link__destroy(link); }

Result<std::unique_ptr<Probes>> Probes::load(Lifetime lifetime) {
  libbpf_set_print(print_libbpf);
  if (const auto last = check_requirements().back().outcome; !last) return fail(last.error());
  std::unique_ptr<Probes> probes(new Probes);
  if (const auto started = probes->start(lifetime == Lifetime::service ? kRestingRingBytes : kBusyRingBytes);
      !started)
    return fail(started.error());
  return probes;
}

Result<> Probes::start(std::uint32_t ring_bytes) {
  struct stat pid_namespace {};
  if (stat("/proc/self/ns/pid", &pid_namespace) != 0) {
    return fail("/proc does not show this process, so its pid namespace is unknown",
                "mount a /proc of this namespace, as `unshare --mount-proc` does");
  }
  skeleton_ = probes_bpf::open();
  if (!skeleton_) return refusal("cannot open the probes");
  skeleton_->rodata->agent_pid_namespace = pid_namespace.st_ino;
  skeleton_->rodata->possible_cpus = libbpf_num_possible_cpus();
  skeleton_->rodata->page_shift = std::countr_zero(static_cast<unsigned>(getpagesize()));
  fill_syscall_table(skeleton_->rodata->calls);
  bpf_map__set_max_entries(skeleton_->maps.own_ring, ring_bytes);
  if (probes_bpf::load(skeleton_) != 0) return refusal("the kernel refused the probes");

  auto ring = ElasticRing::map(bpf_map__fd(skeleton_->maps.own_ring), ring_bytes,
                               bpf_map__fd(skeleton_->maps.larger_ring), sizeof(lw_stack));
  if (!ring) return fail(ring.error());
  ring_ = std::move(*ring);

  return attach_all("on_").map([&](Links attached) { cold_links_ = std::move(attached); });
}

Probes::~Probes() {
  client_links_.clear();
  hot_links_.clear();
  cold_links_.clear();
  iterators_.clear();
  probes_bpf::destroy(skeleton_);
}

Result<Links> Probes::attach_all(std::string_view prefix) const {
  wait_for_spawns();  // or a link that was just closed could live on, and its program would run twice
  Links links;
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, skeleton_->obj) {
    const std::string_view name = bpf_program__name(program);
    if (!name.starts_with(prefix)) continue;
    if (bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT) {
      if (const auto attached = attach_to_page_faults(program, links); !attached)
        return fail(attached.error());
    } else if (!links.emplace_back(bpf_program__attach(program))) {
      return refusal(fmt::format("cannot attach to {}", bpf_program__section_name(program)));
    }
  }
  return links;
}

Nanos Probes::wakeups_paused_for() const {
  const Nanos paid_until(__atomic_load_n(&skeleton_->bss->exec_wakeups_paid_ns, __ATOMIC_RELAXED));
  return std::max(paid_until - Nanos(LW_EXEC_WAKEUP_BURST_NS) - monotonic_now(), Nanos{});
}

void Probes::drain(const Sink& sink) {
  if (std::exchange(draining_, true)) return;  // a sink has asked for more; the drain that called it goes on
  ring_.consume(kEventsPerDrain, [&](std::string_view record) {
    auto event = decode_record(record);
    if (annotator_) event ? annotator_->annotate(*event) : annotator_->take_record(record);
    if (event) sink(*event);
  });
  draining_ = false;
}

void Probes::rest_if_idle() {
  if (open_runs_.empty() && monotonic_now() > last_run_closed_at_ + kRestAfter) ring_.shrink();
}

Result<> Probes::open_run(RunKey run) {
  const lw_run empty{};
  if (bpf_map_update_elem(bpf_map__fd(skeleton_->maps.runs), &run, &empty, BPF_NOEXIST) != 0 &&
      errno != EEXIST) {
    return fail(fmt::format("{} runs are being watched already", static_cast<int>(LW_MAX_RUNS)));
  }
  open_runs_.emplace(run, skipped_hooks());
  if (!hot_links_.empty()) return {};
  return attach_all("hot_")
      .map([&](Links attached) {
        hot_links_ = std::move(attached);
        (void)ring_.grow_to(kBusyRingBytes);  // on a host with no memory for it, the small one must do
      })
      .or_else([&](const Error&) { close_run(run); });
}

void Probes::close_run(RunKey run) {
  bpf_map_delete_elem(bpf_map__fd(skeleton_->maps.runs), &run);
  (void)walk(skeleton_->progs.walk_release);  // if it fails, the next run's end does the job
  open_runs_.erase(run);
  last_run_closed_at_ = monotonic_now();
  clear_ceilings(run);
  if (open_runs_.empty()) hot_links_.clear();
}

Result<> Probes::adopt(RunKey run, const Adoption& adoption) {
  skeleton_->bss->walk_run = run;
  skeleton_->bss->walk_root_pid = adoption.pid;
  skeleton_->bss->walk_root_uid = adoption.owner_uid;
  skeleton_->bss->walk_takes_root = adoption.from_other_run;
  return walk(skeleton_->progs.walk_adopt).map([](const std::string&) {});
}

Result<std::string> Probes::walk(const bpf_program* iterator) {
  auto& link = iterators_[iterator];
  if (!link) link.reset(bpf_program__attach_iter(iterator, nullptr));
  const Fd output(link ? bpf_iter_create(bpf_link__fd(link.get())) : -1);
  if (!output) return refusal("cannot iterate over the host's tasks");
  return read_all(output.get(), kLargestCensus);
}

// The kernel does not run a program on a CPU that is running it already. It does not say for whose
// process, so each counts against every open run.
std::int64_t Probes::skipped_hooks() const {
  std::int64_t skipped = 0;
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, skeleton_->obj) {
    bpf_prog_info info{};
    std::uint32_t bytes = sizeof info;
    if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &bytes) == 0)
      skipped += static_cast<std::int64_t>(info.recursion_misses);
  }
  return skipped;
}

bool Probes::has_ended(int pid) const { return leakwatch::has_ended(pid); }

Losses Probes::losses(RunKey run) const {
  lw_run state{};
  bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.runs), &run, &state);
  Losses losses;
  for (std::size_t cause = 0; cause < kLossNames.size(); ++cause) {
    if (state.lost[cause] != 0) losses[kLossNames[cause]] = state.lost[cause];
  }
  const auto open = open_runs_.find(run);
  if (const std::int64_t skipped = open == open_runs_.end() ? 0 : skipped_hooks() - open->second; skipped > 0)
    losses["hook_skipped"] = skipped;
  return losses;
}

std::int64_t Probes::losses_outside_runs() const { return skeleton_->bss->lost_outside_runs; }

Result<std::vector<CensusRow>> Probes::census() {
  return walk(skeleton_->progs.walk_census).map([](const std::string& output) {
    std::vector<CensusRow> rows;
    rows.reserve(output.size() / sizeof(lw_census_row));
    for (std::size_t at = 0; at + sizeof(lw_census_row) <= output.size(); at += sizeof(lw_census_row)) {
      lw_census_row row;
      std::memcpy(&row, output.data() + at, sizeof row);
      rows.push_back(decode_census_row(row));
    }
    return rows;
  });
}

Result<> Probes::hear_requests_outside_runs(bool hears) {
  return (hears ? attach_all("client_") : Links()).map([&](Links attached) {
    client_links_ = std::move(attached);
  });
}

void Probes::set_discovering(bool discovering) { skeleton_->bss->discovering = discovering; }

Result<Links> Probes::watch_python(const PythonFile& python, const EnvironmentCalls& calls) const {
  const std::string path = fmt::format("/proc/self/fd/{}", python.file.get());
  Links links;
  for (const bool sets : {true, false}) {
    const bpf_uprobe_opts options{.sz = sizeof options, .bpf_cookie = sets};
    const std::uint64_t offset = sets ? calls.putenv_offset : calls.unsetenv_offset;
    if (!links.emplace_back(bpf_program__attach_uprobe_opts(skeleton_->progs.python_environment, -1,
                                                            path.c_str(), offset, &options))) {
      return fail_errno("cannot put a uprobe in " + printable(python.name));
    }
  }
  return links;
}

}  // namespace leakwatch
