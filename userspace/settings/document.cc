#include "settings/document.h"

#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <limits>

#include "model/text.h"
#include "settings/spelling.h"

namespace leakwatch {

struct Setting::Document {
  std::string path;
  Bytes memory = 0;
  std::optional<Error> fault;
};

namespace {

// With aliases a small file can stand for a large one, so the file's size is not bound enough.
constexpr std::size_t kMaxEntries = 1000;
constexpr std::size_t kMaxValueBytes = 2048;

std::string excerpt(std::string_view text) { return printable(shorten(repair_utf8(text), 60)); }

Error error_at(std::string_view path, int line, std::string_view cause, std::string hint) {
  return {fmt::format("{}:{}: {}", printable(path), line, cause), std::move(hint)};
}

// Undoes what editors and web pages do to text. yaml-cpp itself handles a BOM and UTF-16.
std::string plain_text(std::string_view text) {
  if (contains(text, {"\0", 1})) return std::string(text);
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair == "\r\n" || pair == "\u00a0") ++i;
    plain += pair == "\u00a0" ? ' ' : text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

// The line of the first tab in an indentation, or of a second document. yaml-cpp takes both in
// silence, and drops or misplaces the settings after them.
Result<> check_layout(std::string_view path, std::string_view text) {
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  bool begun = false;
  bool ended = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const std::string_view content = trim(line);
    if (content.empty() || content.starts_with('#') || line.starts_with('%')) continue;
    if (line.starts_with("---") || line.starts_with("...")) {
      ended = begun;
      continue;
    }
    if (ended) return fail(error_at(path, number, "a second document begins", "remove the --- above it"));
    if (contains(line.substr(0, content.data() - line.data()), "\t")) {
      return fail(error_at(path, number, "a tab indents this line", "YAML is indented with spaces"));
    }
    begun = true;
  }
  return {};
}

Error syntax_error(std::string_view path, const YAML::Exception& error) {
  const bool from_glob = contains(error.msg, "anchor") || contains(error.msg, "alias");
  return error_at(path, std::max(error.mark.line, 0) + 1, "not valid YAML: " + excerpt(error.msg),
                  from_glob ? "put quotes around a value that starts with * or &"
                            : "check the indentation, and put quotes around a value that holds ': '");
}

}  // namespace

void Setting::reject(std::string_view cause, std::string hint) const {
  if (document_.fault) return;
  const std::string message = name_.empty() ? std::string(cause) : fmt::format("{}: {}", name_, cause);
  document_.fault = error_at(document_.path, line_, message, std::move(hint));
}

void Setting::keys(const std::vector<SettingKey>& known) const {
  std::vector<std::string_view> choices;
  choices.reserve(known.size());
  for (const SettingKey& key : known) choices.push_back(key.name);
  if (node_.IsNull()) return;
  if (!node_.IsMap()) return reject("expected lines of the form 'key: value'", suggest("\n", choices));

  std::vector<std::string> seen;
  for (const auto& entry : node_) {
    const std::string& name = entry.first.Scalar();
    const int line = entry.first.Mark().line + 1;
    const Setting here(document_, node_, name_, line);
    const auto key = std::ranges::find(known, name, &SettingKey::name);
    if (key == known.end()) {
      return here.reject(fmt::format("unknown key '{}'", excerpt(name)), suggest(name, choices));
    }
    if (std::ranges::count(seen, name) > 0) {
      return here.reject(fmt::format("'{}' is given twice", name), "join the two");
    }
    seen.push_back(name);
    key->read(Setting(document_, entry.second, name_.empty() ? name : name_ + "." + name, line));
  }
}

bool Setting::is_list() const { return node_.IsSequence(); }

void Setting::each(const SettingReader& read) const {
  if (node_.IsNull()) return;
  if (!is_list()) return reject("expected a list", "start each entry with '- '");
  if (node_.size() > kMaxEntries) return reject(fmt::format("more than {} entries", kMaxEntries));
  for (const YAML::Node& item : node_) {
    if (!document_.fault) read(Setting(document_, item, name_, item.Mark().line + 1));
  }
}

std::string Setting::text() const {
  if (node_.IsNull()) {
    reject("has no value", "give one, or remove the line");
  } else if (!node_.IsScalar()) {
    reject("expected one value", "put quotes around a value that starts with [ or {");
  } else if (node_.Scalar().size() > kMaxValueBytes) {
    reject(fmt::format("longer than {} bytes", kMaxValueBytes));
  } else if (repair_utf8(node_.Scalar()) != node_.Scalar()) {
    reject("not UTF-8", "save the file as UTF-8");
  } else if (node_.Scalar().starts_with("\u201c") || node_.Scalar().starts_with("\u2018")) {
    reject("starts with a curly quote", "use straight quotes");
  } else {
    return std::string(trim(node_.Scalar()));
  }
  return {};
}

bool Setting::flag() const {
  const std::string word = to_lower(text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word != "false" && word != "no" && word != "off") {
    reject(fmt::format("'{}' is neither true nor false", excerpt(word)));
  }
  return false;
}

int Setting::count(int least) const {
  const std::string typed = text();
  std::string digits = typed;
  std::erase_if(digits, [](char c) { return c == ',' || c == '_'; });
  const auto number = parse_integer<int>(digits);
  if (number && *number >= least && (!contains(typed, ",") || format_count(*number) == typed)) return *number;
  reject(fmt::format("'{}' is not a whole number from {} to {}", excerpt(typed), least,
                     format_count(std::numeric_limits<int>::max())));
  return least;
}

Bytes Setting::size(Bytes least) const {
  const std::string typed = text();
  const auto bytes = parse_size(typed);
  if (!bytes) {
    reject(bytes.error().message, bytes.error().hint);
  } else if (*bytes < least) {
    reject(fmt::format("'{}' is less than {}", excerpt(typed), format_size(least)),
           "a number without a unit is bytes: write it like 400M or 1.5 GiB");
  }
  return bytes.value_or(least);
}

Bytes Setting::memory(Bytes least) const {
  const std::string typed = text();
  if (!typed.ends_with('%')) return size(least);
  const std::string_view number = trim(std::string_view(typed).substr(0, typed.size() - 1));
  double percent = 0;
  const auto parsed = std::from_chars(number.begin(), number.end(), percent, std::chars_format::fixed);
  if (parsed.ptr == number.end() && percent > 0 && percent <= 100) {
    return std::max(least, static_cast<Bytes>(static_cast<double>(document_.memory) * percent / 100));
  }
  reject(fmt::format("'{}' is not a percentage above 0 and up to 100", excerpt(typed)));
  return least;
}

double Setting::seconds() const {
  const auto duration = parse_duration(text());
  if (!duration) {
    reject(duration.error().message, duration.error().hint);
  } else if (*duration == 0s) {
    reject("must be longer than zero", "leave the key out for no limit");
  }
  return to_seconds(duration.value_or(0s));
}

// The value is often a credential, so no message repeats it.
std::string Setting::url() const {
  std::string typed = text();
  const bool http = typed.starts_with("http://") || typed.starts_with("https://");
  const bool one_word = std::ranges::none_of(typed, [](unsigned char c) { return c <= ' '; });
  if (!typed.empty() && (!http || !one_word || typed.ends_with("://"))) {
    reject("not a URL", "it starts with http:// or https://, and has no spaces");
  }
  return typed;
}

std::string Setting::one_of(std::span<const char* const> choices) const {
  std::string word = to_lower(text());
  const std::vector<std::string_view> valid(choices.begin(), choices.end());
  if (std::ranges::count(valid, word) > 0) return word;
  reject(fmt::format("unknown value '{}'", excerpt(word)), suggest(word, valid));
  return choices.front();
}

Result<> read_document(const SettingsFile& file, Bytes memory, const SettingReader& read) {
  if (std::ssize(file.text) > kMaxSettingsBytes) {
    return fail(fmt::format("{}: larger than {}", printable(file.path), format_size(kMaxSettingsBytes)));
  }
  const std::string text = plain_text(file.text);
  if (auto layout = check_layout(file.path, text); !layout) return layout;
  Setting::Document document{file.path, memory};
  try {
    const YAML::Node root = YAML::Load(text);
    read(Setting(document, root, "", std::max(root.Mark().line, 0) + 1));
  } catch (const YAML::DeepRecursion& error) {
    return fail(error_at(file.path, error.mark.line + 1, "nested too deeply", {}));
  } catch (const YAML::Exception& error) {
    return fail(syntax_error(file.path, error));
  }
  if (document.fault) return fail(*document.fault);
  return {};
}

}  // namespace leakwatch
