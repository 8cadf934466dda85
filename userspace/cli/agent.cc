#include "agent/agent.h"

#include <spdlog/spdlog.h>

#include <csignal>

#include "agent/logging.h"
#include "agent/self_protection.h"
#include "cli/commands.h"
#include "cli/container_mount.h"
#include "cli/output.h"
#include "cli/private_agent.h"
#include "kernel/requirements.h"
#include "model/text.h"
#include "runners/runner.h"
#include "settings/settings.h"
#include "shared_store/variables.h"
#include "wire/address.h"

namespace leakwatch {
namespace {

struct AgentOptions {
  std::string config;
  bool only_check = false;
  std::string private_socket;
  bool for_view = false;
  std::string marker_socket;  // with one, it goes on in basic mode where the probes do not load
  bool only_basic = false;
  bool takes_variables = false;
  std::string state_directory = default_state_directory();
  std::vector<unsigned> user;  // a uid and a gid
};

void block_agent_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

void log_store_fault(std::string_view fault) { spdlog::error("{}", fault); }

Result<int> check_settings(const std::string& path) {
  return load_host_settings(path).and_then(
      [](const HostSettings&) { return deliver("", "The settings are valid.\n"); });
}

// Null stands for basic mode.
Result<std::unique_ptr<Probes>> load_probes(const AgentOptions& options) {
  if (options.only_basic) return nullptr;
  auto probes =
      Probes::load(options.private_socket.empty() ? Probes::Lifetime::service : Probes::Lifetime::one_job);
  if (!probes && !options.marker_socket.empty() && check_proc()) {
    print_notice(fmt::format("in basic mode, since {}. For the kernel's view: {}", probes.error().message,
                             probes.error().hint));
    return nullptr;
  }
  if (!probes) return probes;
  if (const auto told = (*probes)->listen_for(runner_signals()); !told) return fail(told.error());
  return probes;
}

void flush_at_exit(Uploader& uploader) {
  uploader.flush(kAgentFlushesFor);
  const UploadStatus left = uploader.status();
  if (left.waiting > 0) spdlog::warn("{}", printable(describe_backlog(left)));
}

Result<int> run_agent(const AgentOptions& options) {
  const bool is_private = !options.private_socket.empty();
  block_agent_signals();
  auto settings = load_host_settings(options.config);
  if (!settings) return fail(settings.error());
  if (const auto adopted = options.takes_variables ? adopt_job_variables() : Result<>(); !adopted)
    return fail(adopted.error());
  if (const auto chosen = chosen_shared_store(settings->run.shared_store); !chosen)
    return fail(chosen.error());

  if (options.for_view) settings->alerts = {};  // a view tells nobody else, and stops nothing

  Detachment detachment = is_private ? Detachment::begin() : Detachment();
  std::optional<ServiceLog> log;
  if (is_private) {
    spdlog::set_level(spdlog::level::off);
  } else {
    log.emplace(settings->log_level);
  }
  const auto probes = load_probes(options);
  if (!probes) return fail(probes.error());
  raise_descriptor_limit();
  protect_from_memory_pressure();
  if (!options.user.empty() && options.user[0] != getuid()) {
    if (const auto became = become_user_keeping_probes(options.user[0], options.user[1]); !became)
      return fail(became.error());
  }

  const auto proc = *probes ? nullptr : ProcSource::open(options.marker_socket);
  if (!proc) return fail(proc.error());

  auto store = StoreKeeper::open(options.state_directory, is_private ? print_notice : log_store_fault);
  if (!store) return fail(store.error());
  auto socket = ListeningSocket::open(is_private ? options.private_socket : default_socket_path());
  if (!socket) return fail(socket.error());
  const std::string mount = is_private ? "" : settings->container_mount;
  std::shared_ptr<Uploader> uploader;
  {
    const AgentRole private_role = options.for_view ? AgentRole::for_one_view : AgentRole::for_one_client;
    Agent agent({is_private ? private_role : AgentRole::service, std::move(*settings),
                 *probes ? LiveSource::of(**probes) : LiveSource::of(**proc), std::move(*store),
                 std::move(*socket), options.config});
    if (!mount.empty()) {
      auto in_mount = prepare_container_mount(mount).and_then(ListeningSocket::open);
      if (!in_mount) return fail(in_mount.error());
      agent.listen_also(std::move(*in_mount));
    }
    detachment.report_ready();
    if (const auto served = agent.serve(); !served) return fail(served.error());
    uploader = agent.uploader();
  }
  const bool job_waits = uploader && is_private;
  // Detaching uprobes takes long, and the client need not wait.
  detachment.report_store_closed(
      job_waits ? describe_backlog(wait_as_a_job([&] { return uploader->status(); })) : "");
  if (uploader) flush_at_exit(*uploader);
  return 0;
}

}  // namespace

Command agent_command(CLI::App& app) {
  auto options = std::make_shared<AgentOptions>();
  CLI::App& command = *app.add_subcommand("agent", "Watch the host, in the foreground");
  command.add_option("--config", options->config, fmt::format("Settings; {} by default", kHostSettingsPath))
      ->type_name("FILE");
  command.add_flag("--check", options->only_check, "Only check the settings");
  // How PrivateAgent starts one. They are flags because sudo drops the environment.
  command.add_option("--private-socket", options->private_socket)->group("");
  command.add_option("--private-store", options->state_directory)->group("");
  command.add_flag("--private-view", options->for_view)->group("");
  command.add_option("--private-markers", options->marker_socket)->group("");
  command.add_flag("--private-basic", options->only_basic)->group("");
  command.add_flag("--private-variables", options->takes_variables)->group("");
  command.add_option("--private-user", options->user)->expected(2)->group("");
  return {&command,
          [options] { return options->only_check ? check_settings(options->config) : run_agent(*options); }};
}

}  // namespace leakwatch
