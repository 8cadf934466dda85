#include "host/cgroups.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/polled_file.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxCgroupDepth = 32;

bool lists_controller(std::string_view list, std::string_view controller) {
  return std::ranges::count(split(list, ','), controller) > 0;
}

// The mount table spells blanks and backslashes in octal.
std::string unescape_mount(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto code = text[i] == '\\' ? parse_integer<int>(text.substr(i + 1, 3), 8) : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[i];
    i += code ? 3 : 0;
  }
  return plain;
}

// A line is "id parent device root point options [tags] - type source options".
std::optional<Cgroup> find_cgroup_mount(const std::string& root, std::string_view controller) {
  PolledFile table(root + "/proc/self/mountinfo");
  std::optional<Cgroup> unified;
  for (const std::string_view line : split(table.read(), '\n')) {
    const auto cells = split(line, ' ');
    const auto dash = std::ranges::find(cells, "-");
    if (dash - cells.begin() < 6 || cells.end() - dash < 4) continue;
    const auto mounted = [&](CgroupVersion version) {
      return Cgroup{version, unescape_mount(cells[3]), root + unescape_mount(cells[4])};
    };
    if (dash[1] == "cgroup" && lists_controller(dash[3], controller)) return mounted(CgroupVersion::v1);
    if (dash[1] == "cgroup2" && !unified) unified = mounted(CgroupVersion::v2);
  }
  return unified;
}

}  // namespace

CgroupTree::CgroupTree(std::string controller, std::string root)
    : controller_(std::move(controller)),
      root_(std::move(root)),
      top_(find_cgroup_mount(root_, controller_)) {}

std::vector<Cgroup> CgroupTree::above(int pid) const {
  const auto path = top_ ? path_of(pid) : std::nullopt;
  return path ? above(*path) : std::vector<Cgroup>();
}

std::vector<Cgroup> CgroupTree::above(const std::string& path) const {
  if (!top_) return {};
  const std::string top = top_->path == "/" ? "" : top_->path;
  if (!(path + "/").starts_with(top + "/") || contains(path + "/", "/../"))
    return {};  // outside what is mounted

  std::vector<Cgroup> groups{*top_};
  std::string below;
  for (const std::string_view name : split(std::string_view(path).substr(top.size()), '/')) {
    if (groups.size() == kMaxCgroupDepth) break;
    below += fmt::format("/{}", name);
    groups.push_back({top_->version, repair_utf8(top + below), top_->directory + below});
  }
  std::ranges::reverse(groups);
  return groups;
}

// A line is "id:controllers:path", and version 2 lists no controllers.
std::optional<std::string> CgroupTree::path_of(int pid) const {
  PolledFile file(fmt::format("{}/proc/{}/cgroup", root_, pid));
  for (const std::string_view line : split(file.read(), '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view controllers = line.substr(first + 1, second - first - 1);
    if (top_->version == CgroupVersion::v2 ? controllers.empty()
                                           : lists_controller(controllers, controller_)) {
      return std::string(line.substr(second + 1));
    }
  }
  return std::nullopt;
}

}  // namespace leakwatch
