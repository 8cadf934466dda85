#include "judge/findings/patterns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kFirstEphemeralPort = 32768;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

void append_star(std::string& text) {
  if (!text.ends_with('*')) text += '*';
}

std::string fold_digits(std::string_view text) {
  std::string folded;
  for (const char c : text) {
    if (is_digit(c)) {
      append_star(folded);
    } else {
      folded += c;
    }
  }
  return folded;
}

// A word such as "a81fc3e2", as against "segment12".
bool looks_random(std::string_view word) {
  const auto first_digit = std::ranges::find_if(word, is_digit);
  return word.size() >= 6 && !std::all_of(first_digit, word.end(), is_digit);
}

// What mkstemp and its relatives make: "tmpk3_x9abq", "tmp.Xa8fQ2".
bool is_temporary_name(std::string_view name) { return name.starts_with("tmp") && name.size() >= 9; }

std::string_view extension_of(std::string_view name) {
  const auto dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 || name.size() - dot > 6 ? "" : name.substr(dot);
}

std::string fold_name(std::string_view name) {
  if (is_temporary_name(name)) return fmt::format("tmp*{}", extension_of(name));
  std::string folded;
  while (!name.empty()) {
    const auto length =
        std::max<std::size_t>(std::ranges::find_if_not(name, is_word_character) - name.begin(), 1);
    const std::string_view word = name.substr(0, length);
    folded += looks_random(word) ? "0" : word;
    name.remove_prefix(length);
  }
  return fold_digits(folded);
}

// Below a temporary folder, every folder's name is taken to vary.
std::string fold_folder(std::string_view folder) {
  std::string folded;
  bool temporary = false;
  for (const std::string_view name : split(folder, '/')) {
    const bool is_pytest_root = name.starts_with("pytest-of-");
    if ((temporary || is_temporary_name(name)) && !is_pytest_root) {
      temporary = true;
      if (!folded.ends_with("/*")) folded += "/*";
    } else {
      folded.append("/").append(is_pytest_root ? std::string(name) : fold_name(name));
      temporary = is_pytest_root || folded == "/tmp" || folded == "/var/tmp" || folded == "/dev/shm";
    }
  }
  return folded;
}

std::string fold_target(std::string_view type, std::string_view target) {
  if (type == "process" || type == "zombie") return fold_name(base_name(target));
  if (target.starts_with('/')) return path_pattern_of(target);
  const auto colon = target.rfind(':');
  const auto port =
      colon == std::string_view::npos ? std::nullopt : parse_integer<int>(target.substr(colon + 1));
  if (!port || type == "thread") return fold_name(target);
  return *port < kFirstEphemeralPort ? std::string(target) : fmt::format("{}:*", target.substr(0, colon));
}

}  // namespace

std::string pattern_of(std::string_view type, std::string_view target) {
  return target.empty() ? std::string(type) : fmt::format("{} {}", type, fold_target(type, target));
}

std::string_view type_in_pattern(std::string_view pattern) {
  std::size_t end = pattern.find(' ');
  // Only a socket's type, and a deleted file's, has more than one word.
  for (const std::string_view rest : {" server connection", " client", " listener", " socket", " file"}) {
    const bool may_have_more =
        end != std::string_view::npos && !pattern.starts_with("thread ") && !pattern.starts_with("process ");
    if (may_have_more &&
        (pattern.substr(end) == rest || pattern.substr(end).starts_with(std::string(rest) + " ")))
      return pattern.substr(0, end + rest.size());
  }
  return pattern.substr(0, end);
}

std::string path_pattern_of(std::string_view path) {
  return fmt::format("{}/{}", fold_folder(path.substr(0, path.rfind('/'))), fold_name(base_name(path)));
}

std::string task_pattern_of(std::string_view type, std::string_view name) {
  return name.empty() ? std::string(type) : fmt::format("{} {}", type, fold_digits(name));
}

std::string folder_pattern_of(std::string_view type, std::string_view target) {
  if (!target.starts_with('/') || type == "device" || type == "process" || type == "zombie") return {};
  return fmt::format("{} {}/*{}", type, fold_folder(target.substr(0, target.rfind('/'))),
                     extension_of(base_name(target)));
}

std::vector<HandleGroup> group_handles(const std::vector<Handle>& handles, std::size_t most) {
  std::map<std::string, std::int64_t> counts;
  for (const Handle& handle : handles) ++counts[pattern_of(handle.kind, handle.target)];
  std::vector<HandleGroup> groups;
  groups.reserve(counts.size());
  for (const auto& [pattern, count] : counts) groups.push_back({pattern, count});
  std::ranges::stable_sort(groups, std::greater(), &HandleGroup::count);
  groups.resize(std::min(groups.size(), most));
  return groups;
}

std::string test_family(std::string_view name) {
  const std::string module = test_module(name);
  const std::string_view own = name.substr(module.size());
  return module + fold_digits(own.substr(0, own.find('[')));
}

std::string test_module(std::string_view name) {
  name = name.substr(0, name.find('['));
  const auto end = std::min(name.find("::"), name.find(" > "));
  if (end != std::string_view::npos) return std::string(name.substr(0, end));
  const auto last = name.find_last_of("./#");
  return last == std::string_view::npos ? "" : std::string(name.substr(0, last));
}

}  // namespace leakwatch
