#include "cli/ci/source_place.h"

#include <algorithm>
#include <filesystem>

#include "kernel/files.h"
#include "model/text.h"
#include "render/own_frame.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestSource = 4 * kMiB;

// A runner names files from its own root, which is the run's directory or one above it.
std::optional<std::filesystem::path> file_in_workspace(std::string_view file, std::filesystem::path folder,
                                                       const std::filesystem::path& workspace) {
  std::error_code ignored;
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (!std::filesystem::is_regular_file(folder / file, ignored)) continue;
    auto relative = std::filesystem::relative(folder / file, workspace, ignored);
    if (!relative.empty() && *relative.begin() != "..") return relative;
  }
  return std::nullopt;
}

// Follows "Class::function" down a Python file, or finds the quoted title of another runner's test.
std::optional<int> line_of_test(std::string_view source, std::string_view name) {
  name.remove_prefix(file_of_test(name).size());
  std::size_t at = std::string_view::npos;
  if (name.starts_with("::")) {
    for (const std::string_view part : split(name.substr(0, name.find('[')), ':')) {
      const std::size_t from = at == std::string_view::npos ? 0 : at;
      const std::string word(part);
      at = std::min({source.find("def " + word + "(", from), source.find("class " + word + ":", from),
                     source.find("class " + word + "(", from)});
    }
  } else if (const auto last = name.rfind(" > "); last != std::string_view::npos) {
    const std::string title(name.substr(last + 3));
    at = std::min(source.find('"' + title + '"'), source.find('\'' + title + '\''));
  }
  if (at == std::string_view::npos) return std::nullopt;
  return 1 + std::ranges::count(source.substr(0, at), '\n');
}

}  // namespace

std::optional<SourcePlace> source_place_of(const Finding& finding, const std::string& directory,
                                           const std::string& workspace) {
  if (!finding.tests.empty() && !finding.one_of) {
    const std::string& test = finding.tests.front();
    if (const auto file = file_in_workspace(file_of_test(test), directory, workspace)) {
      return SourcePlace{*file,
                         line_of_test(read_file(workspace / *file, kLargestSource).value_or(""), test)};
    }
  }
  const auto frame = own_frame(finding.stacks, directory);
  const auto file =
      frame && frame->line ? file_in_workspace(frame->file, directory, workspace) : std::nullopt;
  return file ? std::optional(SourcePlace{*file, frame->line}) : std::nullopt;
}

}  // namespace leakwatch
