#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>

#include "kernel/decode.h"

namespace leakwatch {
namespace {

using namespace std::string_view_literals;

// The probes send a record only as far as its text is filled.
template <typename What, typename Record>
What decoded(const Record& record, std::size_t bytes = sizeof(Record)) {
  return std::get<What>(decode_record({reinterpret_cast<const char*>(&record), bytes}).value().what);
}

Handle handle_in(lw_handle_seen record, std::string_view path = {}) {
  record.header.type = LW_HANDLE_SEEN;
  path.copy(record.path, path.size());
  return decoded<HandleSeen>(record, offsetof(lw_handle_seen, path) + path.size()).handle;
}

std::optional<Event> request_to(std::string_view server, std::string_view path) {
  lw_container_request record{{.type = LW_CONTAINER_REQUEST}};
  server.copy(record.server, server.size());
  path.copy(record.path, path.size());
  return decode_record(
      {reinterpret_cast<const char*>(&record), offsetof(lw_container_request, path) + path.size()});
}

TEST_CASE("a request counts only if it is about a container, and went to an engine's socket") {
  for (const char* path :
       {"/containers/db/start", "/v1.41/containers/%2Fdb/start", "/v4.3.1/libpod/containers/db/exec"})
    CHECK(std::get<ContainerRequested>(request_to("/run/docker.sock", path).value().what).reference == "db");
  CHECK(!request_to("/run/docker.sock", "/v1.41/exec/abc/start"));
  CHECK(!request_to("/run/docker.sock", "/start"));
  CHECK(!request_to("/run/dbus/system_bus_socket", "/containers/db/start"));
}

TEST_CASE("a container's cgroup is known under each engine and driver, and its monitor's is not") {
  const std::string id(64, 'c');
  const auto is_container = [&](const std::string& path) {
    lw_cgroup_changed record{{.type = LW_CGROUP_CHANGED}};
    path.copy(record.path, path.size());
    const auto event = decode_record({reinterpret_cast<const char*>(&record), sizeof record});
    return event && std::get<ContainerCgroupChanged>(event->what).id == id;
  };
  for (const std::string& path :
       {"/docker/" + id, "/system.slice/docker-" + id + ".scope", "/libpod_parent/libpod-" + id})
    CHECK(is_container(path));
  CHECK(!is_container("/machine.slice/libpod-conmon-" + id + ".scope"));
}

TEST_CASE("a record's header becomes the event's, and an unknown type is no event") {
  lw_number record{{5, LW_HANDLE_GONE, 2, 30, 31}, 7};
  const std::string_view bytes(reinterpret_cast<const char*>(&record), sizeof record);
  const Event event = decode_record(bytes).value();
  CHECK((event.time == 5ns && event.run == 2 && event.pid == 30 && event.tid == 31));
  CHECK(std::get<HandleGone>(event.what).fd == 7);
  record.header.type = 9999;
  CHECK(!decode_record(bytes));
}

TEST_CASE("an exec has its path, its arguments and its variables apart") {
  constexpr auto kPath = "py\0bin\0/\0"sv;
  constexpr auto kArguments = "py\0-m\xff\0"sv;
  const std::string text = std::string(kPath) + std::string(kArguments) + "TEST_TARGET=//a";
  lw_program record{
      .header = {.type = LW_EXECUTED}, .path_bytes = kPath.size(), .argument_bytes = kArguments.size()};
  text.copy(record.text, text.size());
  std::memset(record.title, 'x', sizeof record.title);

  const Program program = decoded<Executed>(record, offsetof(lw_program, text) + text.size()).program;
  CHECK((program.path == "/bin/py" && program.title.size() == LW_TITLE_BYTES));
  CHECK(program.arguments == std::vector<std::string>{"py", "-m\\xff"});
  CHECK(program.variables == std::vector<std::string>{"TEST_TARGET=//a"});
}

TEST_CASE("an exit names a sender only for the signal that ended it") {
  lw_exited record{.header = {.type = LW_EXITED}, .sender = {SIGTERM, 9, "timeout"}, .wait_status = 3 << 8};
  CHECK(decoded<Exited>(record).ending.status == 3);
  record.wait_status = SIGTERM;
  CHECK(
      (decoded<Exited>(record).ending.sender == "timeout" && decoded<Exited>(record).ending.sender_pid == 9));
  record.wait_status = SIGKILL;
  CHECK(decoded<Exited>(record).ending.sender.empty());
  record.oom_killed = true;
  CHECK(decoded<Exited>(record).ending.kind == EndingKind::oom_killed);
}

TEST_CASE("a file is named by its path, as far as the probes followed it") {
  lw_handle_seen file{};
  file.mode = S_IFREG;
  file.links = 1;
  CHECK(handle_in(file, "a.db\0tmp\0/\0"sv).target == "/tmp/a.db");
  CHECK(handle_in(file, "a.db\0deep\0"sv).target == "…/deep/a.db");
  file.links = 0;
  CHECK(handle_in(file, "a.db\0/\0"sv).kind == "deleted file");
  CHECK(handle_in(file, "memfd:jit\0"sv).kind == "memfd");
}

TEST_CASE("a connection is named by its server's address, at either end") {
  lw_handle_seen record{};
  record.mode = S_IFSOCK;
  record.socket = {AF_INET, SOCK_STREAM, IPPROTO_TCP,   false,        false,
                   40000,   5432,        {10, 0, 0, 1}, {10, 0, 0, 2}};
  CHECK((handle_in(record).kind == "tcp client" && handle_in(record).target == "10.0.0.2:5432"));
  record.socket.accepted = true;
  CHECK((handle_in(record).kind == "tcp server connection" && handle_in(record).target == "10.0.0.1:40000"));
}

}  // namespace
}  // namespace leakwatch
