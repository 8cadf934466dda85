// Probes: where to find Python's frames.
#include <bpf/bpf.h>

#include "bpf/python_layout.h"
#include "kernel/probes.h"
#include "probes.skel.h"

namespace leakwatch {

void Probes::set_python(int pid, const python_layout& layout) {
  bpf_map_update_elem(bpf_map__fd(skeleton_->maps.pythons), &pid, &layout, BPF_ANY);
}

}  // namespace leakwatch
