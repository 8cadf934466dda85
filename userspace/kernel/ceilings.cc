// Probes: what the guards tell them.
#include <bpf/bpf.h>

#include "bpf/guard_records.h"
#include "kernel/probes.h"
#include "probes.skel.h"

namespace leakwatch {
namespace {

void change_ceilings(const probes_bpf& skeleton, RunKey run, const Viewer& authority,
                     const std::function<void(lw_ceilings&)>& change) {
  const int map = bpf_map__fd(skeleton.maps.ceilings);
  lw_ceilings ceilings{INT64_MAX, INT64_MAX, 1, false};
  bpf_map_lookup_elem(map, &run, &ceilings);
  change(ceilings);
  ceilings.only_uid = is_allowed(authority, Action::control, std::nullopt) ? 0 : authority.uid;
  bpf_map_update_elem(map, &run, &ceilings, BPF_ANY);
}

}  // namespace

void Probes::set_ceilings(RunKey run, const KernelCeilings& wanted, const Viewer& authority) {
  change_ceilings(*skeleton_, run, authority, [&](lw_ceilings& ceilings) {
    ceilings = {wanted.memory_bytes.value_or(INT64_MAX), wanted.handles.value_or(INT64_MAX), wanted.round,
                false};
  });
}

void Probes::pause_growth(RunKey run, const Viewer& authority) {
  change_ceilings(*skeleton_, run, authority, [](lw_ceilings& ceilings) { ceilings.memory_bytes = 0; });
}

void Probes::kill_on_activity(RunKey run, const Viewer& authority) {
  change_ceilings(*skeleton_, run, authority, [](lw_ceilings& ceilings) { ceilings.doomed = true; });
  skeleton_->bss->some_run_doomed = true;
}

void Probes::clear_ceilings(RunKey run) {
  bpf_map_delete_elem(bpf_map__fd(skeleton_->maps.ceilings), &run);
  if (open_runs_.empty()) skeleton_->bss->some_run_doomed = false;
}

}  // namespace leakwatch
