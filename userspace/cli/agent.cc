#include "agent/agent.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "agent/self_protection.h"
#include "cli/commands.h"
#include "cli/private_agent.h"
#include "kernel/requirements.h"
#include "settings/settings.h"
#include "wire/address.h"

namespace leakwatch {
namespace {

struct AgentOptions {
  std::string config;
  std::string private_socket;
  std::string state_directory = default_state_directory();
  std::vector<unsigned> user;  // a uid and a gid
};

void block_agent_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

Result<int> run_agent(const AgentOptions& options) {
  const bool is_private = !options.private_socket.empty();
  block_agent_signals();
  spdlog::set_default_logger(spdlog::stderr_logger_mt("leakwatch"));
  auto settings = load_host_settings(options.config);
  if (!settings) return fail(settings.error());

  Detachment detachment = is_private ? Detachment::begin() : Detachment();
  if (is_private) spdlog::set_level(spdlog::level::off);
  auto probes = Probes::load();
  if (!probes) return fail(probes.error());
  protect_from_memory_pressure();
  if (!options.user.empty() && options.user[0] != getuid()) {
    if (const auto became = become_user_keeping_probes(options.user[0], options.user[1]); !became)
      return fail(became.error());
  }

  auto store = open_store(options.state_directory);
  if (!store) return fail(store.error());
  auto socket = ListeningSocket::open(is_private ? options.private_socket : default_socket_path());
  if (!socket) return fail(socket.error());
  {
    Agent agent({is_private ? AgentRole::for_one_client : AgentRole::service, std::move(*settings), **probes,
                 std::move(*store), std::move(*socket)});
    detachment.report_ready();
    agent.serve();
  }
  detachment.report_store_closed();  // detaching uprobes takes long, and the client need not wait
  return 0;
}

}  // namespace

Command agent_command(CLI::App& app) {
  auto options = std::make_shared<AgentOptions>();
  CLI::App& command = *app.add_subcommand("agent", "Watch the host, in the foreground");
  command.add_option("--config", options->config, fmt::format("Settings; {} by default", kHostSettingsPath))
      ->type_name("FILE");
  // How PrivateAgent starts one. They are flags because sudo drops the environment.
  command.add_option("--private-socket", options->private_socket)->group("");
  command.add_option("--private-store", options->state_directory)->group("");
  command.add_option("--private-user", options->user)->expected(2)->group("");
  return {&command, [options] { return run_agent(*options); }};
}

}  // namespace leakwatch
