#include "render/source_links.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "judge/findings/frames.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kShortestCommit = 7;

std::string path_in_url(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    escaped +=
        std::isalnum(byte) || contains("/-._~", {&c, 1}) ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

// "git@host:acme/shop.git" and "https://user@host/acme/shop" both give "https://host/acme/shop".
std::string page_of_remote(std::string_view remote) {
  const std::size_t scheme_end = remote.find("://");
  const bool has_scheme = scheme_end != std::string_view::npos;
  const std::string_view scheme = has_scheme ? remote.substr(0, scheme_end) : "ssh";
  if (has_scheme) remote.remove_prefix(scheme_end + 3);
  remote.remove_prefix(remote.substr(0, remote.find('/')).rfind('@') + 1);
  const std::size_t host_end = remote.find(has_scheme ? '/' : ':');
  if (host_end == std::string_view::npos) return {};
  std::string_view host = remote.substr(0, host_end);
  std::string_view path = remote.substr(host_end + 1);
  if (!scheme.starts_with("http")) host = host.substr(0, host.find(':'));  // the port is not the web's
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.ends_with(".git")) path.remove_suffix(4);
  return fmt::format("{}://{}/{}", scheme == "http" ? "http" : "https", host, path);
}

}  // namespace

std::string web_address(std::string_view url) {
  const bool is_plain = std::ranges::all_of(url, [](char c) { return c > ' ' && c < 0x7f; });
  return is_plain && (url.starts_with("https://") || url.starts_with("http://")) ? std::string(url) : "";
}

SourceLinks::SourceLinks(const Job& job, std::string_view directory)
    : workspace_(job.workspace.empty() ? directory : job.workspace),
      directory_(directory.empty() ? job.workspace : directory) {
  const auto is_hex = [](char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; };
  if (job.commit.size() < kShortestCommit || !std::ranges::all_of(job.commit, is_hex)) return;
  commit_ = job.commit;
  find_repository(job);
  repository_ = web_address(repository_);
}

// GitHub's and GitLab's own jobs lie below their repository, whatever the host is called.
void SourceLinks::find_repository(const Job& job) {
  if (job.system == "github" || job.system == "gitlab") {
    forge_ = job.system == "github" ? Forge::github : Forge::gitlab;
    const std::size_t end = job.url.rfind(forge_ == Forge::github ? "/actions/runs/" : "/-/jobs/");
    if (end != std::string::npos) repository_ = job.url.substr(0, end);
    return;
  }
  const std::string page = page_of_remote(job.repository);
  const std::vector<std::string_view> parts = split(page, '/');
  if (parts.size() < 3) return;
  const std::string_view host = parts[1];
  if (contains(page, "/_git/")) {
    forge_ = Forge::azure;
  } else if (host == "bitbucket.org") {
    forge_ = Forge::bitbucket;
  } else if (contains(host, "gitlab")) {
    forge_ = Forge::gitlab;
  } else if (!contains(host, "github")) {
    return;
  }
  repository_ = page;
}

std::string SourceLinks::commit() const {
  if (repository_.empty()) return {};
  const char* folder = forge_ == Forge::gitlab      ? "-/commit"
                       : forge_ == Forge::bitbucket ? "commits"
                                                    : "commit";
  return fmt::format("{}/{}/{}", repository_, folder, commit_);
}

std::string SourceLinks::line(const Frame& frame) const {
  if (repository_.empty() || !frame.line || frame.file.empty() || frame.file.starts_with('<')) return {};
  const std::filesystem::path file = (std::filesystem::path(directory_) / frame.file).lexically_normal();
  const std::filesystem::path inside =
      file.lexically_relative(std::filesystem::path(workspace_).lexically_normal());
  if (inside.empty() || *inside.begin() == "..") return {};
  if (role_of({frame.function, file.string(), frame.line}, workspace_) != FrameRole::project) return {};
  const std::string path = path_in_url(inside.string());
  switch (forge_) {
    case Forge::github: return fmt::format("{}/blob/{}/{}#L{}", repository_, commit_, path, *frame.line);
    case Forge::gitlab: return fmt::format("{}/-/blob/{}/{}#L{}", repository_, commit_, path, *frame.line);
    case Forge::bitbucket:
      return fmt::format("{}/src/{}/{}#lines-{}", repository_, commit_, path, *frame.line);
    case Forge::azure:
      return fmt::format("{0}?path=/{1}&version=GC{2}&line={3}&lineEnd={3}&lineStartColumn=1&lineEndColumn=1",
                         repository_, path, commit_, *frame.line);
  }
  return {};
}

}  // namespace leakwatch
