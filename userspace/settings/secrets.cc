#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "model/text.h"
#include "settings/job.h"

// A secret is known by the name before it, by its place in a URL, or by its issuer's prefix.
namespace leakwatch {
namespace {

constexpr std::string_view kMask = "***";
constexpr std::string_view kWordEnds = " \t\n\"'";
constexpr std::size_t kShortestToken = 20;

constexpr std::array kSecretEndings{"password",   "passwd",      "passphrase", "secret",       "token",
                                    "credential", "credentials", "apikey",     "accesskey",    "secretkey",
                                    "privatekey", "signature",   "cookie",     "authorization"};
// Too short to be told by their ending: "monkey" and "bypass" are no secrets.
constexpr std::array kSecretLastWords{"key", "pass", "auth", "sig", "pat", "pw"};
constexpr std::array kTokenPrefixes{"ghp_",   "gho_",  "ghu_",  "ghs_",  "ghr_",     "github_pat_", "glpat-",
                                    "glcbt-", "glrt-", "xoxb-", "xoxp-", "sk_live_", "sk-",         "pypi-Ag",
                                    "AKIA",   "ASIA",  "AIza",  "eyJ",   "bkua_"};

bool is_name_letter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' || c == '.';
}

bool names_secret(std::string_view name) {
  const std::string lower = to_lower(name);
  const std::string last_word = lower.substr(lower.find_last_of("-_.") + 1);
  return std::ranges::any_of(kSecretEndings, [&](auto ending) { return lower.ends_with(ending); }) ||
         std::ranges::count(kSecretLastWords, last_word) > 0;
}

bool is_secret_flag(std::string_view word) {
  return word.starts_with('-') && !word.starts_with("--no-") && std::ranges::all_of(word, is_name_letter) &&
         names_secret(word);
}

bool is_login_flag(std::string_view word) { return word == "-u" || word == "--user"; }

bool is_issued_token(std::string_view word) {
  return word.size() >= kShortestToken &&
         std::ranges::any_of(kTokenPrefixes, [&](auto prefix) { return word.starts_with(prefix); });
}

// One pass over a text, which copies all but its secrets.
class Masker {
 public:
  explicit Masker(std::string_view text) : rest_(text) {}

  std::string masked() && {
    while (!rest_.empty()) {
      const std::size_t length = std::ranges::find_if_not(rest_, is_name_letter) - rest_.begin();
      if (length > 0) {
        take_name(rest_.substr(0, length));
      } else if (keep("://")) {
        take_authority();
      } else {
        copy(1);
      }
    }
    return std::move(out_);
  }

 private:
  void take_name(std::string_view name) {
    if (is_issued_token(name)) return hide(name.size());
    const bool in_query = out_.ends_with('?') || out_.ends_with('&');
    copy(name.size());
    if (name == "hooks.slack.com" && keep("/")) return hide_value(kWordEnds);
    if (name == "Bearer" && keep(" ")) return hide_value(kWordEnds);
    if (is_login_flag(name) && (keep(" ") || keep("="))) return take_login();
    if (!names_secret(name)) return;
    if (keep("=")) return hide_value(in_query ? " \t\n\"'&#" : kWordEnds);
    if (keep("\": ") || keep("\":") || keep(": ") || (is_secret_flag(name) && keep_space_before_value())) {
      keep("Bearer ") || keep("Basic ") || keep("token ");
      hide_value(kWordEnds);
    }
  }

  // "user:password@host", or "token@host".
  void take_authority() {
    const std::string_view authority = rest_.substr(0, rest_.find_first_of("/ \t\n"));
    const std::size_t at = authority.rfind('@');
    if (at == std::string_view::npos || authority.substr(0, at) == "git") return;
    hide(at);
  }

  // "user:password". Without a colon it is something else, such as `python -u script`.
  void take_login() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\n=/"));
    const std::size_t colon = word.find(':');
    if (colon == std::string_view::npos || word.substr(colon).starts_with("::") || word.ends_with(':'))
      return;
    copy(colon + 1);
    hide_value(kWordEnds);
  }

  void hide_value(std::string_view ends) {
    if (keep("\"")) return hide(rest_.find('"'));
    if (keep("'")) return hide(rest_.find('\''));
    hide(rest_.find_first_of(ends));
  }

  bool keep_space_before_value() { return !rest_.starts_with(" --") && keep(" "); }

  bool keep(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    copy(expected.size());
    return true;
  }

  void copy(std::size_t length) {
    out_ += rest_.substr(0, length);
    rest_.remove_prefix(length);
  }

  void hide(std::size_t length) {
    length = std::min(length, rest_.size());
    if (length > 0) out_ += kMask;
    rest_.remove_prefix(length);
  }

  std::string_view rest_;
  std::string out_;
};

std::string mask_argument(std::string_view previous, std::string_view word) {
  if (is_secret_flag(previous) && !word.starts_with("--")) return std::string(kMask);
  if (is_login_flag(previous)) return mask_secrets("-u " + std::string(word)).substr(3);
  const std::string_view name = word.substr(0, word.find('='));
  if (name.size() + 1 < word.size() && std::ranges::all_of(name, is_name_letter) && names_secret(name)) {
    return std::string(name).append("=").append(kMask);
  }
  return mask_secrets(word);
}

}  // namespace

std::string mask_secrets(std::string_view text) { return Masker(text).masked(); }

std::vector<std::string> mask_secrets(std::span<const std::string> argv) {
  std::vector<std::string> masked;
  std::string_view previous;
  for (const std::string& word : argv) {
    masked.push_back(mask_argument(previous, word));
    previous = word;
  }
  return masked;
}

std::string masked_command(std::span<const std::string> argv, std::size_t limit) {
  return shorten(repair_utf8(fmt::format("{}", fmt::join(mask_secrets(argv), " "))), limit);
}

}  // namespace leakwatch
