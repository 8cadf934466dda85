#pragma once

#include <CLI/CLI.hpp>

#include "model/names.h"
#include "model/result.h"
#include "model/text.h"

// Flags whose values the model parses, so that they read as they do in a settings file.
namespace leakwatch {

inline Result<std::int64_t> parse_count(const std::string& text) {
  const auto count = parse_integer<std::int64_t>(text);
  if (count && *count >= 0) return *count;
  return fail("'" + text + "' is not a whole number");
}

// `parse` takes the text and returns a Result of what `target` holds.
template <typename Target, typename Parse>
CLI::Option* add_parsed_option(CLI::App& app, const std::string& name, Target& target, Parse parse,
                               const std::string& help) {
  const auto assign = [&target, name, parse = std::move(parse)](const std::string& text) {
    const auto value = parse(text);
    if (value) {
      target = *value;
      return;
    }
    const Error& error = value.error();
    throw CLI::ValidationError(name, error.message + (error.hint.empty() ? "" : "; " + error.hint));
  };
  return app.add_option_function<std::string>(name, assign, help);
}

template <NamedEnum Enum, typename Target>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Target& target,
                        const std::vector<Enum>& choices, const std::string& help) {
  std::string spelled;
  for (const Enum choice : choices) spelled.append(spelled.empty() ? "" : "|").append(name_of(choice));
  const auto parse = [choices, spelled](const std::string& text) -> Result<Enum> {
    const auto value = from_name<Enum>(text);
    if (value && std::ranges::find(choices, *value) != choices.end()) return *value;
    return fail("'" + text + "' is not one of " + spelled);
  };
  return add_parsed_option(app, name, target, parse, help)->type_name(spelled);
}

}  // namespace leakwatch
