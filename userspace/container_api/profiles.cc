#include "container_api/profiles.h"

#include <algorithm>
#include <array>

#include "codec/json.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestContainerText = 255;
constexpr std::size_t kMaxEndpoints = 256;

// As Testcontainers spells them in its various languages.
constexpr std::array kSessionLabels{"org.testcontainers.session-id", "org.testcontainers.sessionId",
                                    "org.testcontainers.resource-reaper-session"};
constexpr std::array kReuseLabels{"org.testcontainers.hash", "org.testcontainers.container-hash",
                                  "org.testcontainers.reuse-hash"};

// Null where there is none, and a null has no members to walk.
const Json& member(const Json& object, const char* key) {
  static const Json none;
  const auto found = object.find(key);
  return found == object.end() ? none : *found;
}

std::string short_text(const Json& value) {
  return value.is_string() ? shorten(value.get_ref<const std::string&>(), kLongestContainerText) : "";
}

Json row_with_id(std::string_view text, const char* key, const std::string& id) {
  for (const Json& row : parse_json(text).value_or(Json())) {
    if (member(row, key) == id) return row;
  }
  return {};
}

// A container that is linked to has further names, such as "/web/db".
std::string own_name(const Json& names) {
  for (const Json& entry : names) {
    std::string name = short_text(entry);
    if (name.starts_with('/')) name.erase(0, 1);
    if (!contains(name, "/")) return name;
  }
  return {};
}

void read_endpoints(const Json& row, ContainerProfile& profile) {
  for (const Json& network : member(member(row, "NetworkSettings"), "Networks")) {
    if (profile.addresses.size() == kMaxEndpoints) break;
    profile.addresses.push_back(short_text(member(network, "IPAddress")));
    profile.gateways.push_back(short_text(member(network, "Gateway")));
  }
  for (const Json& mapping : member(row, "Ports")) {
    const Json& port = member(mapping, "PublicPort");
    if (port.is_number_unsigned() && profile.published_ports.size() < kMaxEndpoints)
      profile.published_ports.push_back(port.get<std::uint16_t>());
  }
}

void read_cleanup(const Json& row, ContainerProfile& profile) {
  const Json& labels = member(row, "Labels");
  for (const char* label : kSessionLabels) {
    if (profile.reaper_session.empty()) profile.reaper_session = short_text(member(labels, label));
  }
  const auto is_engine_mount = [](const Json& mount) {
    const std::string source = short_text(member(mount, "Source"));
    return source.ends_with("/docker.sock") || source.ends_with("/podman.sock");
  };
  const Json& mounts = member(row, "Mounts");
  if (std::any_of(mounts.begin(), mounts.end(), is_engine_mount)) {
    const bool is_ryuk = contains(profile.image, "ryuk") || profile.name.starts_with("testcontainers-ryuk-");
    profile.cleanup = is_ryuk ? ContainerCleanup::is_reaper : ContainerCleanup::may_be_reaper;
  } else if (profile.reaper_session.empty() &&
             std::ranges::any_of(kReuseLabels, [&](const char* label) { return labels.contains(label); })) {
    profile.cleanup = ContainerCleanup::kept_for_reuse;
  }
}

}  // namespace

ContainerProfile profile_in_listing(std::string_view listing, const std::string& id) {
  const Json row = row_with_id(listing, "Id", id);
  ContainerProfile profile{own_name(member(row, "Names")), short_text(member(row, "Image")),
                           member(row, "State") == "running"};
  read_endpoints(row, profile);
  read_cleanup(row, profile);
  return profile;
}

ContainerProfile profile_in_storage(std::string_view records, const std::string& id) {
  const Json row = row_with_id(records, "id", id);
  const Json& text = member(row, "metadata");  // JSON, in a string
  const Json metadata = text.is_string() ? parse_json(text.get<std::string>()).value_or(Json()) : Json();
  return {own_name(member(row, "names")), short_text(member(metadata, "image-name")), !row.is_null()};
}

}  // namespace leakwatch
