#include "render/document/document.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

// A control character, which `printable` never lets through: so no literal can end itself.
constexpr char kLiteralMark = '\x1f';
// Likewise. It parts a literal from where it leads: a web address, or a test's name, run and pid.
constexpr char kTargetMark = '\x1e';

std::string literal_with_target(std::string_view text, std::size_t limit, std::string_view target) {
  std::string marked = literal(text, limit);
  if (!marked.empty()) marked.insert(marked.size() - 1, kTargetMark + std::string(target));
  return marked;
}

TextPiece literal_piece(std::string_view marked) {
  const auto next_field = [&] {
    const std::string_view field = marked.substr(0, marked.find(kTargetMark));
    marked.remove_prefix(std::min(field.size() + 1, marked.size()));
    return printable(field);
  };
  TextPiece piece{next_field(), true};
  if (!contains(marked, {&kTargetMark, 1})) {
    piece.url = next_field();
  } else {
    piece.test = TestReference{next_field(), next_field(), parse_integer<int>(next_field()).value_or(0)};
  }
  return piece;
}

}  // namespace

std::string literal(std::string_view text, std::size_t limit) {
  if (text.empty()) return {};
  return kLiteralMark + printable(shorten(repair_utf8(text), limit)) + kLiteralMark;
}

std::string test_literal(const TestReference& test, std::size_t limit) {
  return literal_with_target(
      test.name, limit,
      printable(test.name) + kTargetMark + printable(test.run) + kTargetMark + std::to_string(test.pid));
}

std::string linked_literal(std::string_view text, std::string_view url, std::size_t limit) {
  return url.empty() ? literal(text, limit) : literal_with_target(text, limit, printable(url));
}

std::vector<TextPiece> pieces_of(std::string_view text) {
  std::vector<TextPiece> pieces;
  for (bool is_literal = false; !text.empty(); is_literal = !is_literal) {
    const std::string_view piece = text.substr(0, text.find(kLiteralMark));
    if (!piece.empty()) pieces.push_back(is_literal ? literal_piece(piece) : TextPiece{printable(piece)});
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return pieces;
}

std::string plain(std::string_view text) {
  std::string joined;
  for (const TextPiece& piece : pieces_of(text)) joined += piece.text;
  return printable(joined);  // two pieces may add up to a log command
}

Cell size_cell(Bytes bytes) { return {format_size(bytes), bytes}; }

Cell count_cell(std::int64_t count) { return {format_count(count), count}; }

bool Table::is_numeric(std::size_t column) const {
  return std::ranges::any_of(rows, [&](const auto& row) { return row[column].number.has_value(); });
}

Table Table::without_empty_columns() const {
  Table kept{.rows = decltype(rows)(rows.size())};
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (std::ranges::all_of(rows, [&](const auto& row) { return row[column].text.empty(); })) continue;
    kept.columns.push_back(columns[column]);
    for (std::size_t row = 0; row < rows.size(); ++row) kept.rows[row].push_back(rows[row][column]);
  }
  return kept;
}

void Document::add_fact(std::string label, std::string text) {
  if (!text.empty()) facts.push_back({std::move(label), std::move(text)});
}

void Document::add_table(std::string heading, const Table& table, std::string short_heading) {
  if (table.rows.empty()) return;
  if (!heading.empty()) blocks.emplace_back(Heading{std::move(heading), std::move(short_heading)});
  blocks.emplace_back(table.without_empty_columns());
}

void Document::add_bullets(std::string heading, std::vector<std::string> items) {
  if (items.empty()) return;
  if (!heading.empty()) blocks.emplace_back(Heading{std::move(heading)});
  blocks.emplace_back(Bullets{std::move(items)});
}

}  // namespace leakwatch
