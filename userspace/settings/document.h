#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"
#include "settings/settings.h"

namespace YAML {
class Node;
}

// Reads YAML against a schema that is written as calls. The first fault is kept, with its line.
// Reading goes on with harmless values after it, so that a schema needs no error handling.
namespace leakwatch {

class Setting;
using SettingReader = std::function<void(const Setting&)>;

struct SettingKey {
  std::string_view name;
  SettingReader read;
};

// One value in a settings file.
class Setting {
 public:
  struct Document;

  Setting(Document& document, const YAML::Node& node, std::string name, int line)
      : document_(document), node_(node), name_(std::move(name)), line_(line) {}

  // A section or a list may be empty, so that all below its key can be commented out.
  void keys(const std::vector<SettingKey>& known) const;
  void each(const SettingReader& read) const;
  bool is_list() const;

  std::string text() const;
  bool flag() const;
  int count(int least = 1) const;
  Bytes size(Bytes least = 1) const;
  Bytes memory(Bytes least = 1) const;  // a size, or a percentage of the host's memory
  double seconds() const;
  std::string url() const;
  std::string one_of(std::span<const char* const> choices) const;

  void reject(std::string_view cause, std::string hint = {}) const;

 private:
  Document& document_;
  const YAML::Node& node_;
  std::string name_;  // "guards.max_memory"
  int line_;
};

Result<> read_document(const SettingsFile& file, Bytes memory, const SettingReader& read);

}  // namespace leakwatch
