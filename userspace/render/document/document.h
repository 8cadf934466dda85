#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "model/names.h"
#include "model/units.h"

// What a person reads, apart from how it is written down. Text, Markdown and HTML all start here.
namespace leakwatch {

// Marks what a user or a test wrote, inside any text of a document. It is shown as code.
std::string literal(std::string_view text, std::size_t limit = 200);

// Which test a name means. The run and the process tell apart those of one name, where they are known.
struct TestReference {
  std::string name;
  std::string run;
  int pid = 0;
};

// Literals that a page makes links of. Elsewhere they are like any other.
std::string test_literal(const TestReference& test, std::size_t limit = 200);
std::string linked_literal(std::string_view text, std::string_view url, std::size_t limit = 200);

// A text, cut at its literals. Both kinds are printable.
struct TextPiece {
  std::string text;
  bool is_literal = false;
  std::string url;
  std::optional<TestReference> test;
};
std::vector<TextPiece> pieces_of(std::string_view text);

// The text for one line of a terminal.
std::string plain(std::string_view text);

enum class Tone { neutral, good, warning, bad };
constexpr auto names(Tone) { return std::array{"neutral", "good", "warning", "bad"}; }

// A verdict or a severity: one word ahead of a title.
struct Badge {
  std::string word;
  Tone tone = Tone::neutral;
};

struct Heading {
  std::string text;
  std::string short_text;  // for a list of contents, and in an address; empty where `text` will do
};

// Opens one of a section's items, such as a finding.
struct Subheading {
  Badge badge;
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Bullets {
  std::vector<std::string> items;
};

struct Cell {
  std::string text;
  std::optional<double> number;  // sorts the column, and aligns it to the right
  std::optional<std::pair<std::int64_t, std::int64_t>> change;  // before and after, which a page draws
};
Cell size_cell(Bytes bytes);
Cell count_cell(std::int64_t count);

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;

  bool is_numeric(std::size_t column) const;
  Table without_empty_columns() const;
};

// Lines in a fixed font, folded away where the format can do that.
struct Listing {
  std::string title;
  std::vector<std::string> lines;
};

using Block = std::variant<Heading, Subheading, Paragraph, Bullets, Table, Listing>;

struct Fact {
  std::string label;
  std::string text;
};

struct Document {
  Badge badge;
  std::string title;
  std::vector<std::string> story;  // a sentence each
  std::vector<Fact> facts;
  std::vector<Block> blocks;

  // Each adds nothing where there is nothing to show.
  void add_fact(std::string label, std::string text);
  void add_table(std::string heading, const Table& table, std::string short_heading = {});
  void add_bullets(std::string heading, std::vector<std::string> items);
};

std::string as_text(const Document& document);

// Blocks that would take the text past `limit_bytes` are left out, with a line that says so. The
// default fits a GitHub issue or comment.
std::string as_markdown(const Document& document, std::size_t limit_bytes = 65'000);

}  // namespace leakwatch
