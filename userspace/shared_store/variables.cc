#include "shared_store/variables.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kShortestSecret = 16;  // a shorter one, as a test server has, may be any word

constexpr std::array kStoreVariableNames{kSharedStoreVariable,
                                         "AWS_ACCESS_KEY_ID",
                                         "AWS_SECRET_ACCESS_KEY",
                                         "AWS_SESSION_TOKEN",
                                         "AWS_REGION",
                                         "AWS_DEFAULT_REGION",
                                         "AWS_ENDPOINT_URL",
                                         "AWS_ENDPOINT_URL_S3",
                                         "AWS_CA_BUNDLE",
                                         "SSL_CERT_FILE",
                                         "SSL_CERT_DIR",
                                         "http_proxy",
                                         "https_proxy",
                                         "HTTPS_PROXY",
                                         "all_proxy",
                                         "ALL_PROXY",
                                         "no_proxy",
                                         "NO_PROXY"};

// A secret that was pasted, or read from a file, often ends in a line break.
std::string trimmed_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::string(trim(value)) : "";
}

}  // namespace

StoreVariables shared_store_variables() {
  StoreVariables variables;
  for (const char* name : kStoreVariableNames) {
    if (std::string value = trimmed_variable(name); !value.empty()) variables[name] = std::move(value);
  }
  // A private agent leaves the job's directory.
  std::error_code ignored;
  if (const auto bundle = variables.find("AWS_CA_BUNDLE"); bundle != variables.end())
    bundle->second = std::filesystem::absolute(bundle->second, ignored);
  return variables;
}

void adopt_shared_store_variables(const StoreVariables& variables) {
  for (const char* name : kStoreVariableNames) {
    if (const auto found = variables.find(name); found != variables.end())
      setenv(name, found->second.c_str(), 1);
  }
}

Result<std::optional<StoreLocation>> chosen_shared_store(const std::string& from_settings) {
  const std::string variable = trimmed_variable(kSharedStoreVariable);
  if (variable.empty() && from_settings.empty()) return std::nullopt;
  std::error_code ignored;
  const auto location = parse_store_location(variable.empty() ? from_settings : variable,
                                             std::filesystem::current_path(ignored).string());
  if (!location)
    return fail(fmt::format("{}: {}", kSharedStoreVariable, location.error().message), location.error().hint);
  return *location;
}

std::string without_credentials(std::string text) {
  for (const char* name : {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
    const std::string secret = trimmed_variable(name);
    if (secret.size() < kShortestSecret || !contains(text, secret)) continue;
    std::string masked;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(secret, from)) != std::string::npos; from = at + secret.size())
      masked.append(text, from, at - from).append("***");
    text = std::move(masked.append(text, from));
  }
  return text;
}

}  // namespace leakwatch
