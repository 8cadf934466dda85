#include "kernel/requirements.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "kernel/machine.h"
#include "model/fd.h"

namespace leakwatch {
namespace {

using Capabilities = std::unique_ptr<std::remove_pointer_t<cap_t>, decltype(&cap_free)>;

constexpr const char* kNewerKernel = "leakwatch needs Linux 6.1 or later";

Result<std::string> check_privilege() {
  if (!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON))) {
    return fail("loading probes needs privilege, and no agent is listening",
                geteuid() == 0
                    ? "give the container CAP_SYS_ADMIN, or mount the socket of the host's agent"
                    : "add --sudo to `leakwatch run`, or start the service: systemctl start leakwatch");
  }
  if (!Fd(bpf_map_create(BPF_MAP_TYPE_HASH, nullptr, 4, 4, 1, nullptr))) {
    Error refusal = fail_errno("the kernel refuses bpf()").value();
    refusal.hint = "a user namespace, a seccomp filter or lockdown forbids it; run the agent on the host";
    return fail(refusal);
  }
  return "may load probes";
}

Result<std::string> check_btf() {
  constexpr const char* kPath = "/sys/kernel/btf/vmlinux";
  if (access(kPath, R_OK) == 0) return kPath;
  return fail(fmt::format("the kernel does not describe its types: {} is missing", kPath),
              "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, as the major distributions' are");
}

Result<std::string> check_helpers() {
  // The youngest helper that the probes call.
  if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_map_lookup_percpu_elem, nullptr) != 1) {
    return fail(fmt::format("Linux {} lacks BPF helpers that the probes call", kernel_release()),
                kNewerKernel);
  }
  return "Linux " + kernel_release();
}

}  // namespace

bool has_capability(int capability) {
  const Capabilities own(cap_get_proc(), cap_free);
  cap_flag_value_t value = CAP_CLEAR;
  return own && cap_get_flag(own.get(), capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
}

std::vector<Requirement> check_requirements() {
  std::vector<Requirement> checked;
  for (const auto& [name, check] :
       {std::pair{"privilege", &check_privilege}, {"BTF", &check_btf}, {"kernel", &check_helpers}}) {
    checked.push_back({name, check()});
    if (!checked.back().outcome) break;
  }
  return checked;
}

Result<> become_user_keeping_probes(unsigned uid, unsigned gid) {
  if (prctl(PR_SET_KEEPCAPS, 1) != 0 || initgroups(user_name(uid).c_str(), gid) != 0 ||
      setresgid(gid, gid, gid) != 0 || setresuid(uid, uid, uid) != 0) {
    return fail_errno("cannot become the user who called sudo");
  }
  const Capabilities kept(cap_init(), cap_free);
  for (const cap_value_t capability :
       {CAP_BPF, CAP_PERFMON, CAP_SYS_ADMIN, CAP_SYS_PTRACE, CAP_KILL, CAP_IPC_LOCK, CAP_SYS_NICE}) {
    if (cap_get_bound(capability) != 1) continue;
    cap_set_flag(kept.get(), CAP_PERMITTED, 1, &capability, CAP_SET);
    cap_set_flag(kept.get(), CAP_EFFECTIVE, 1, &capability, CAP_SET);
  }
  // Inheritable alone gives a child nothing. TracingHeir passes it on, to the symbolizer only.
  if (const cap_value_t tracing = CAP_SYS_PTRACE; cap_get_bound(tracing) == 1)
    cap_set_flag(kept.get(), CAP_INHERITABLE, 1, &tracing, CAP_SET);
  if (cap_set_proc(kept.get()) != 0) return fail_errno("cannot keep the capabilities that probes need");
  return {};
}

// Ambient capabilities are each thread's own. Root needs none, and is refused them.
TracingHeir::TracingHeir() { cap_set_ambient(CAP_SYS_PTRACE, CAP_SET); }
TracingHeir::~TracingHeir() { cap_set_ambient(CAP_SYS_PTRACE, CAP_CLEAR); }

std::int64_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<std::int64_t>(limit.rlim_cur);
}

}  // namespace leakwatch
