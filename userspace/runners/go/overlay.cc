#include "runners/go/overlay.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "kernel/files.h"
#include "model/text.h"
#include "runners/injection.h"

namespace leakwatch {
namespace {

using GoSources = std::map<std::string_view, std::string>;  // by path below GOROOT/src

constexpr Bytes kMaxGoSourceBytes = 4 * kMiB;
constexpr std::string_view kGoTesting = "testing/testing.go";
constexpr std::string_view kGoImports = "\nimport (";

// `code` goes on the same line as `after`, so that line numbers in a panic stay as they were.
struct GoHook {
  std::string_view file, after, code;
};

constexpr std::array kGoHooks{
    GoHook{kGoTesting, "\n\tdefer m.after()", "; defer lwFinish(lwStart(m))"},
    GoHook{kGoTesting, "\nfunc tRunner(t *T, fn func(t *T)) {", " lwBegin(&t.common)"},
    GoHook{kGoTesting, "\nfunc (t *T) report() {", " lwEnd(&t.common)"},
    GoHook{kGoTesting, "\nfunc (t *T) Parallel() {", " defer lwResume(lwPause(&t.common))"},
    GoHook{kGoTesting, "\nfunc (c *common) Fail() {", " if lwIsTooLateToLog() { return }"},
    GoHook{kGoTesting, "\nfunc (c *common) log(s string) {", " if lwIsTooLateToLog() { return }"},
    GoHook{"testing/fuzz.go", "\nfunc fRunner(f *F, fn func(*F)) {", " lwBegin(&f.common)"},
    GoHook{"testing/fuzz.go", "\nfunc (f *F) report() {", " lwEnd(&f.common)"},
    GoHook{"testing/run_example.go", "\nfunc runExample(eg InternalExample) (ok bool) {",
           " defer lwEndExample(lwBeginExample(eg.Name), &ok)"},
};

// What the adapter uses that Go does not promise to keep.
struct GoDeclaration {
  std::string_view file, text;
};

constexpr std::array kGoDeclarations{
    GoDeclaration{"runtime/proflabel.go", "runtime/pprof.runtime_setProfLabel\n"},
    GoDeclaration{"runtime/proflabel.go", "runtime/pprof.runtime_getProfLabel\n"},
    GoDeclaration{kGoTesting, "\tpanicOnExit0 = flag.Bool("},
    GoDeclaration{kGoTesting, "\tImportPath() string\n"},
    GoDeclaration{kGoTesting, "t.level + 1,\n"},
};

// Each of the adapter's profile_*.go files, by the declaration in runtime/mprof.go that it links to.
constexpr std::array kGoProfileVariants{
    GoDeclaration{"profile_go118.go",
                  "runtime/pprof.runtime_goroutineProfileWithLabels\n"
                  "func runtime_goroutineProfileWithLabels(p []StackRecord, labels []unsafe.Pointer)"},
    GoDeclaration{
        "profile_go123.go",
        "//go:linkname pprof_goroutineProfileWithLabels\n"
        "func pprof_goroutineProfileWithLabels(p []profilerecord.StackRecord, labels []unsafe.Pointer)"},
};

std::string go_source_path(const std::string& root, std::string_view file) {
  return std::filesystem::path(root).lexically_normal() / "src" / file;
}

std::string read_go_source(const std::string& root, std::string_view file) {
  return read_file(go_source_path(root, file), kMaxGoSourceBytes).value_or("");
}

bool insert_after(std::string& text, std::string_view anchor, std::string_view addition) {
  const auto at = text.find(anchor);
  if (at != std::string::npos) text.insert(at + anchor.size(), addition);
  return at != std::string::npos;
}

// A file of its own would be listed by `go list` and missing on disk, which breaks linters.
void append_go_file(std::string& target, std::string_view file) {
  const auto imports = file.find(kGoImports) + kGoImports.size();
  const auto body = file.find(')', imports);
  for (const std::string_view line : split(file.substr(imports, body - imports), '\n')) {
    const std::string import = std::string(line) + ";";
    if (!contains(target, "\n" + std::string(line) + "\n") && !contains(target, import))
      insert_after(target, kGoImports, import);
  }
  target += file.substr(body + 1);
}

std::optional<GoSources> sources_with_adapter(const std::string& root) {
  GoSources sources;
  for (const auto& [file, after, code] : kGoHooks) {
    if (!sources.contains(file)) sources[file] = read_go_source(root, file);
    if (!insert_after(sources[file], after, code)) return std::nullopt;
  }
  for (const auto& [file, text] : kGoDeclarations) {
    if (!contains(read_go_source(root, file), text)) return std::nullopt;
  }
  const std::string profiler = read_go_source(root, "runtime/mprof.go");
  const auto* variant = std::ranges::find_if(
      kGoProfileVariants, [&](const GoDeclaration& known) { return contains(profiler, known.text); });
  if (variant == kGoProfileVariants.end()) return std::nullopt;

  for (const EmbeddedFile& file : adapter_files()) {
    const std::string_view name = base_name(file.path);
    if (name.ends_with(".go") && (!name.starts_with("profile_") || name == variant->file))
      append_go_file(sources[kGoTesting], file.content);
  }
  return sources;
}

// Named by its content, so that runs with different toolchains can share the folder.
std::optional<std::string> keep_go_file(const std::string& folder, const std::string& content) {
  if (mkdir(folder.c_str(), 0755) == 0) chmod(folder.c_str(), 0755);
  std::string path = fmt::format("{}/{:016x}", folder, std::hash<std::string>()(content));
  if (read_file(path, kMaxGoSourceBytes).value_or("") != content && !write_file(path, content))
    return std::nullopt;
  chmod(path.c_str(), 0644);
  return path;
}

}  // namespace

std::optional<std::string> write_go_overlay(const std::set<std::string>& roots, const std::string& folder) {
  std::map<std::string, std::string> replacements;
  for (const std::string& root : roots) {
    if (repair_utf8(root) != root) continue;  // JSON could not name it
    for (const auto& [file, content] : sources_with_adapter(root).value_or(GoSources())) {
      const auto copy = keep_go_file(folder, content);
      if (!copy) return std::nullopt;
      replacements[go_source_path(root, file)] = *copy;
    }
  }
  if (replacements.empty()) return std::nullopt;
  return keep_go_file(folder, nlohmann::json{{"Replace", replacements}}.dump());
}

}  // namespace leakwatch
