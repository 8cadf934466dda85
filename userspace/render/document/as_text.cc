#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "render/document/document.h"

namespace leakwatch {
namespace {

std::size_t columns_taken(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string text_title(const Badge& badge, std::string_view title) {
  return badge.word.empty() ? plain(title) : fmt::format("{}: {}", badge.word, plain(title));
}

// The lines of a table, with its columns aligned. A row of empty titles is left out.
std::string aligned(const Table& table) {
  std::vector<std::vector<std::string>> lines{table.columns};
  for (const auto& row : table.rows) {
    lines.emplace_back();
    for (const Cell& cell : row) lines.back().push_back(plain(cell.text));
  }
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = 0;
    for (const auto& line : lines) width = std::max(width, columns_taken(line[column]));
    const bool to_the_right = table.is_numeric(column);
    for (auto& line : lines) {
      std::string& cell = line[column];
      cell.insert(to_the_right ? 0 : cell.size(), width - columns_taken(cell), ' ');
    }
  }
  std::string text;
  for (const auto& cells : lines) {
    std::string line;
    for (const std::string& cell : cells) line += "  " + cell;
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + '\n';
  }
  return text;
}

struct TextWriter {
  void operator()(const Heading& heading) { text += fmt::format("\n{}\n", plain(heading.text)); }
  void operator()(const Subheading& item) {
    text += fmt::format("\n{}\n", text_title(item.badge, item.text));
  }
  void operator()(const Paragraph& paragraph) { text += fmt::format("  {}\n", plain(paragraph.text)); }
  void operator()(const Table& table) { text += aligned(table); }
  void operator()(const Bullets& bullets) {
    for (const std::string& item : bullets.items) text += fmt::format("  - {}\n", plain(item));
  }
  void operator()(const Listing& listing) {
    text += fmt::format("  {}\n", plain(listing.title));
    for (const std::string& line : listing.lines) text += fmt::format("    {}\n", plain(line));
  }

  std::string text;
};

}  // namespace

std::string as_text(const Document& document) {
  TextWriter writer;
  if (!document.title.empty()) writer.text = text_title(document.badge, document.title) + '\n';
  if (!document.story.empty()) writer.text += '\n';
  for (const std::string& sentence : document.story) writer.text += plain(sentence) + '\n';
  Table facts{.columns = {"", ""}};
  for (const Fact& fact : document.facts) facts.rows.push_back({{fact.label}, {fact.text}});
  if (!facts.rows.empty()) writer.text += '\n' + aligned(facts);
  for (const Block& block : document.blocks) std::visit(writer, block);
  return writer.text;
}

}  // namespace leakwatch
