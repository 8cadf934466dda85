#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "render/document/document.h"
#include "render/document/html.h"

namespace leakwatch {
namespace {

constexpr std::string_view kLeftOut =
    "*The rest is left out. `--format html` and `--format json` have it all.*\n";

// A run of backticks that nothing in `text` can close.
std::string fence_for(std::string_view text, std::size_t shortest) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  return std::string(shortest, '`');
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// In a code span nothing is markup, a link or a mention. Only a table's bars still count there.
std::string code_span(std::string_view text, bool in_table) {
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "",
                     with_backslashes(text, in_table ? "|" : ""));
}

// Advice may quote a path or a peer. No backslash stops GitHub from linking an address or a mention.
std::string prose(std::string_view text, bool in_table) {
  std::string markdown;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, std::max<std::size_t>(text.find(' '), 1));
    const bool links = contains(word, "://") || contains(word, "www.") || contains(word, "@");
    markdown += links ? code_span(word, in_table) : with_backslashes(word, "\\`*_[]<>|~&#$");
    text.remove_prefix(word.size());
  }
  return markdown;
}

std::string inline_markdown(std::string_view text, bool in_table = false) {
  std::string markdown;
  for (const TextPiece& piece : pieces_of(text)) {
    markdown += piece.is_literal ? code_span(piece.text, in_table) : prose(piece.text, in_table);
  }
  return markdown;
}

std::string markdown_title(std::string_view level, const Badge& badge, std::string_view title) {
  return fmt::format("{} {}{}{}\n", level, badge.word, badge.word.empty() ? "" : ": ",
                     inline_markdown(title));
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const { return markdown_title("###", {}, heading.text); }
  std::string operator()(const Subheading& item) const {
    return markdown_title("####", item.badge, item.text);
  }
  std::string operator()(const Paragraph& paragraph) const { return inline_markdown(paragraph.text) + '\n'; }

  std::string operator()(const Bullets& bullets) const {
    std::string text;
    for (const std::string& item : bullets.items) text += fmt::format("- {}\n", inline_markdown(item));
    return text;
  }

  std::string operator()(const Table& table) const {
    std::string text = "|";
    std::string rule = "|";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      text += fmt::format(" {} |", table.columns[column]);
      rule += table.is_numeric(column) ? "--:|" : "---|";
    }
    text += '\n' + rule;
    for (const auto& row : table.rows) {
      text += "\n|";
      for (const Cell& cell : row) text += fmt::format(" {} |", inline_markdown(cell.text, true));
    }
    return text + '\n';
  }

  std::string operator()(const Listing& listing) const {
    std::string body;
    for (const std::string& line : listing.lines) body += plain(line) + '\n';
    return fmt::format("<details><summary>{0}</summary>\n\n{1}text\n{2}{1}\n\n</details>\n",
                       inline_html(listing.title), fence_for(body, 3), body);
  }
};

}  // namespace

std::string as_markdown(const Document& document, std::size_t limit_bytes) {
  std::string story;
  for (const std::string& sentence : document.story) story += (story.empty() ? "" : " ") + sentence;
  Bullets facts;
  for (const Fact& fact : document.facts) facts.items.push_back(fact.label + ": " + fact.text);

  std::vector<Block> blocks;
  if (!story.empty()) blocks.emplace_back(Paragraph{story});
  if (!facts.items.empty()) blocks.emplace_back(facts);
  blocks.insert(blocks.end(), document.blocks.begin(), document.blocks.end());

  std::string text = markdown_title("##", document.badge, document.title);
  for (const Block& block : blocks) {
    const std::string next = std::visit(MarkdownWriter{}, block);
    text += '\n';
    if (text.size() + next.size() + kLeftOut.size() >= limit_bytes) return text += kLeftOut;
    text += next;
  }
  return text;
}

}  // namespace leakwatch
