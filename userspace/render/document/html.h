#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "render/document/document.h"

namespace leakwatch {

// Safe between tags and inside a quoted attribute.
std::string escape_html(std::string_view text);

// A test's number in the page's data, if it is there.
using TestNumbers = std::function<std::optional<int>(const TestReference&)>;

// A document's text, with its literals as <code>. They are links only on a page, which numbers its tests.
std::string inline_html(std::string_view text, const TestNumbers& tests = {});

// The title, the story and the facts.
std::string header_html(const Document& document, const TestNumbers& tests);

// A <section> for each heading.
std::string blocks_html(const Document& document, const TestNumbers& tests);

}  // namespace leakwatch
