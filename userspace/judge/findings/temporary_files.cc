#include "judge/findings/temporary_files.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "judge/findings/patterns.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxTemporaryPlaces = 64;
// How many random characters mkstemp, Python and mktemp(1) end a name with.
constexpr std::array<std::size_t, 3> kRandomEndings{6, 8, 10};

// Runners and toolchains keep these from one run to the next, and clear them out by themselves.
constexpr std::array kKeptByTools{
    "pytest-of-*",       "__pycache__",   "hsperfdata_*",    "jest",        "jest_*",
    "go-build*",         "_bazel_*",      "torchinductor_*", "tsx-*",       "node-compile-cache",
    "v8-compile-cache*", ".X11-unix",     ".X*-lock",        "leakwatch-*", "gradle-*",
    ".dotnet",           "NuGetScratch*", "MSBuildTemp*",    "phpstan",     "tmux-*"};

bool is_lower_case(char c) { return std::islower(static_cast<unsigned char>(c)) != 0; }
bool is_upper_case(char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; }
bool may_be_random(char c) { return is_digit(c) || is_lower_case(c) || is_upper_case(c) || c == '_'; }

struct NameParts {
  std::string_view stem;
  std::string_view extension;
};

NameParts parts_of_name(std::string_view name) {
  constexpr std::size_t kLongestExtension = 5;
  const auto dot = name.rfind('.');
  if (dot == std::string_view::npos || dot == 0 || name.size() - dot > kLongestExtension + 1)
    return {name, {}};
  return {name.substr(0, dot), name.substr(dot)};
}

// The length of an ending such as "a81fc3" or "XkPqzr", as far as one name can show it; else 0.
std::size_t random_ending_of(std::string_view stem) {
  const std::string_view word = stem.substr(stem.find_last_of("-._") + 1);
  if (word.size() < kRandomEndings.front() || !std::ranges::all_of(word, may_be_random)) return 0;
  const bool is_mixed_case = word.size() == kRandomEndings.front() && word.size() < stem.size() &&
                             std::ranges::any_of(word.substr(1), is_upper_case);
  const auto first_digit = std::ranges::find_if(word, is_digit);
  const bool has_digit_inside = !std::all_of(first_digit, word.end(), is_digit);
  return is_mixed_case || has_digit_inside || first_digit == word.begin() ? word.size() : 0;
}

bool has_random_name(std::string_view name) {
  constexpr std::size_t kShortestOfMkstemp = 9;
  const std::string_view stem = parts_of_name(name).stem;
  const bool is_of_mkstemp = stem.starts_with("tmp") || stem.starts_with(".tmp");
  return (is_of_mkstemp && stem.size() >= kShortestOfMkstemp) || random_ending_of(stem) > 0;
}

// A cache has to be found again, so its name cannot be random.
bool is_cache_name(std::string_view name) {
  return contains(to_lower(name), "cache") && !has_random_name(name);
}

bool is_kept_by_a_tool(std::string_view name) {
  return std::ranges::any_of(kKeptByTools, [&](const char* glob) { return glob_match(glob, name); });
}

std::string with_ending_folded(std::string_view path, std::size_t length) {
  const auto [stem, extension] = parts_of_name(base_name(path));
  if (length == 0 || stem.size() < length ||
      !std::ranges::all_of(stem.substr(stem.size() - length), may_be_random))
    return {};
  return std::string(path.substr(0, path.size() - extension.size() - length)).append("*").append(extension);
}

}  // namespace

void TemporaryPlaces::add(std::string_view folder) {
  while (folder.ends_with('/')) folder.remove_suffix(1);
  if (folder.starts_with('/') && folders_.size() < kMaxTemporaryPlaces) folders_.emplace(folder);
}

bool TemporaryPlaces::is_temporary(std::string_view path, std::string_view directory,
                                   bool is_in_leftover) const {
  std::string_view place;
  for (const std::string& folder : folders_) {
    if (folder.size() > place.size() && folder != path && is_within(path, folder)) place = folder;
  }
  if (place.empty()) return false;
  const std::vector<std::string_view> names = split(path.substr(place.size()), '/');
  if (names.empty() || std::ranges::any_of(split(path, '/'), is_kept_by_a_tool) ||
      std::ranges::any_of(names, is_cache_name))
    return false;
  const std::string_view top = path.substr(0, place.size() + 1 + names.front().size());
  if (is_within(directory, top)) return false;
  // A folder that was there before may be another checkout, or a place for results.
  return is_in_leftover || (names.size() == 1 && directory != place) || has_random_name(names.back());
}

// Each path takes the folding that it shares with the most others. Of equals, that is the one that hides
// least.
std::vector<std::string> file_patterns(std::span<const std::string_view> paths) {
  const auto foldings_of = [](std::string_view path) {
    const std::string own = with_ending_folded(path, random_ending_of(parts_of_name(base_name(path)).stem));
    std::vector<std::string> foldings{path_pattern_of(own.empty() ? path : own)};
    for (const std::size_t length : kRandomEndings) {
      const std::string folded = with_ending_folded(path, length);
      // One that hides the whole name would join things that have nothing in common.
      if (folded.empty() || base_name(folded).starts_with('*')) continue;
      std::string pattern = path_pattern_of(folded);
      if (std::ranges::count(foldings, pattern) == 0) foldings.push_back(std::move(pattern));
    }
    return foldings;
  };
  std::vector<std::vector<std::string>> choices;
  std::map<std::string, int> alike;
  for (const std::string_view path : paths) {
    for (const std::string& pattern : choices.emplace_back(foldings_of(path))) ++alike[pattern];
  }
  std::vector<std::string> patterns;
  patterns.reserve(paths.size());
  for (const std::vector<std::string>& foldings : choices)
    patterns.push_back(
        *std::ranges::max_element(foldings, {}, [&](const std::string& pattern) { return alike[pattern]; }));
  return patterns;
}

}  // namespace leakwatch
