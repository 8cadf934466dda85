#pragma once

#include <string>
#include <string_view>

#include "render/document/document.h"

namespace leakwatch {

// Safe between tags and inside a quoted attribute.
std::string escape_html(std::string_view text);

// A document's text, with its literals as <code>.
std::string inline_html(std::string_view text);

// The title, the story and the facts.
std::string header_html(const Document& document);

// A <section> for each heading.
std::string blocks_html(const Document& document);

}  // namespace leakwatch
