// What other programs list: /proc in basic mode, a container engine's answers, and a shared store's keys.
// The first byte picks the reader.
#include <array>

#include "basic/descriptor_table.h"
#include "basic/marker_message.h"
#include "basic/proc_text.h"
#include "container_api/profiles.h"
#include "model/container_id.h"
#include "shared_store/layout.h"
#include "support/target.h"

namespace leakwatch {
namespace {

void fuzz_process(std::string_view text) {
  (void)parse_stat(text);
  const ProcStatus status = parse_status(text);
  expect(peak_between({}, status) >= 0, "a peak is not negative");
}

void fuzz_descriptors(std::string_view text) {
  (void)describe_link(text, 0100644, 1);
  (void)parse_unix_sockets(text);
  for (const auto& [inode, socket] : parse_internet_sockets(text, "tcp"))
    expect(is_utf8(socket.target), "an address is UTF-8");
}

void fuzz_marker_message(std::string_view text) {
  const auto message = parse_marker_message(text);
  if (!message) return;
  expect(contains(message->text, message->verb()), "a verb is part of its marker");
  (void)message->has_option("parent");
  (void)message->value_of("fd");
}

void fuzz_containers(std::string_view text) {
  for (const ContainerProfile& profile : {profile_in_listing(text, "a"), profile_in_storage(text, "a")})
    expect(is_utf8(profile.name) && is_utf8(profile.image), "a container's names are UTF-8");
  const std::string_view id = container_id_in(text);
  expect(id.empty() || is_container_id(id), "a cgroup gives a whole id or none");
}

void fuzz_keys(std::string_view text) {
  if (const auto entry = parse_index_key(kRunIndex, kRunIndex + std::string(text)))
    expect(is_storable_id(entry->id), "a listed id can be part of a key");
  (void)parse_baseline_key("", text);
  (void)id_in_document_key(text);
}

}  // namespace

void fuzz(std::string_view input) {
  constexpr std::array kReaders{fuzz_process, fuzz_descriptors, fuzz_marker_message, fuzz_containers,
                                fuzz_keys};
  if (!input.empty()) kReaders[static_cast<unsigned char>(input[0] - '0') % kReaders.size()](input.substr(1));
}

}  // namespace leakwatch
