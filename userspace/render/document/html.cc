#include "render/document/html.h"

#include <fmt/core.h>

#include <cctype>
#include <set>
#include <utility>

#include "model/text.h"
#include "render/source_links.h"

namespace leakwatch {
namespace {

std::string badge_html(const Badge& badge) {
  if (badge.word.empty()) return {};
  return fmt::format(R"(<span class="badge {}">{}</span>)", name_of(badge.tone), escape_html(badge.word));
}

std::string literal_html(const TextPiece& piece, const TestNumbers& tests) {
  std::string code = "<code>" + escape_html(piece.text) + "</code>";
  if (!tests) return code;
  if (const auto test = piece.test ? tests(*piece.test) : std::nullopt)
    return fmt::format(R"(<a data-test="{}">{}</a>)", *test, code);
  if (web_address(piece.url).empty()) return code;
  return fmt::format(R"(<a href="{}" rel="noreferrer">{}</a>)", escape_html(piece.url), code);
}

class HtmlWriter {
 public:
  explicit HtmlWriter(const TestNumbers& tests) : tests_(tests) {}

  void operator()(const Heading& heading) {
    close_section();
    const std::string title = plain(heading.short_text.empty() ? heading.text : heading.short_text);
    html_ += fmt::format("<section id=\"{}\" data-title=\"{}\"><h2>{}</h2>\n", new_id(title),
                         escape_html(title), inline_html(heading.text, tests_));
    in_section_ = true;
  }

  void operator()(const Subheading& item) {
    close_item();
    html_ += fmt::format("<article class=\"{}\"><h3>{} {}</h3>\n", name_of(item.badge.tone),
                         badge_html(item.badge), inline_html(item.text, tests_));
    in_item_ = true;
  }

  void operator()(const Paragraph& paragraph) {
    html_ += fmt::format("<p>{}</p>\n", inline_html(paragraph.text, tests_));
  }

  void operator()(const Bullets& bullets) {
    html_ += "<ul>";
    for (const std::string& item : bullets.items)
      html_ += fmt::format("<li>{}</li>", inline_html(item, tests_));
    html_ += "</ul>\n";
  }

  void operator()(const Table& table) {
    html_ += "<table><thead><tr>";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      html_ += fmt::format("<th{}>{}</th>", table.is_numeric(column) ? R"( class="number")" : "",
                           escape_html(table.columns[column]));
    }
    html_ += "</tr></thead><tbody>\n";
    for (const auto& row : table.rows) {
      html_ += "<tr>";
      for (const Cell& cell : row) add_cell(cell);
      html_ += "</tr>\n";
    }
    html_ += "</tbody></table>\n";
  }

  void operator()(const Listing& listing) {
    html_ += fmt::format("<details><summary>{}</summary><pre>", inline_html(listing.title, tests_));
    for (const std::string& line : listing.lines) html_ += inline_html(line, tests_) + '\n';
    html_ += "</pre></details>\n";
  }

  std::string finish() {
    close_section();
    return std::move(html_);
  }

 private:
  std::string new_id(std::string_view title) {
    std::string id = to_lower(title);
    for (char& c : id) c = std::isalnum(static_cast<unsigned char>(c)) ? c : '-';
    while (!ids_.insert(id).second) id += '-';
    return id;
  }

  void add_cell(const Cell& cell) {
    html_ += "<td";
    if (cell.number) html_ += fmt::format(R"( class="number" data-number="{}")", *cell.number);
    if (cell.change) html_ += fmt::format(R"( data-change="{} {}")", cell.change->first, cell.change->second);
    html_ += ">" + inline_html(cell.text, tests_) + "</td>";
  }

  void close_item() {
    if (std::exchange(in_item_, false)) html_ += "</article>\n";
  }

  void close_section() {
    close_item();
    if (std::exchange(in_section_, false)) html_ += "</section>\n";
  }

  const TestNumbers& tests_;
  std::set<std::string> ids_;
  std::string html_;
  bool in_section_ = false;
  bool in_item_ = false;
};

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string inline_html(std::string_view text, const TestNumbers& tests) {
  std::string html;
  for (const TextPiece& piece : pieces_of(text)) {
    html += piece.is_literal ? literal_html(piece, tests) : escape_html(piece.text);
  }
  return html;
}

std::string header_html(const Document& document, const TestNumbers& tests) {
  std::string html = fmt::format("<header><h1>{} {}</h1>\n<div class=\"story\">", badge_html(document.badge),
                                 inline_html(document.title, tests));
  for (const std::string& sentence : document.story)
    html += fmt::format("<p>{}</p>\n", inline_html(sentence, tests));
  html += "</div><dl>";
  for (const Fact& fact : document.facts) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escape_html(fact.label),
                        inline_html(fact.text, tests));
  }
  return html + "</dl></header>\n";
}

std::string blocks_html(const Document& document, const TestNumbers& tests) {
  HtmlWriter writer(tests);
  for (const Block& block : document.blocks) std::visit(writer, block);
  return writer.finish();
}

}  // namespace leakwatch
