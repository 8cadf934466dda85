#include "render/document/html.h"

#include <fmt/core.h>

#include <utility>

namespace leakwatch {
namespace {

std::string badge_html(const Badge& badge) {
  return fmt::format(R"(<span class="badge {}">{}</span>)", name_of(badge.tone), escape_html(badge.word));
}

class HtmlWriter {
 public:
  void operator()(const Heading& heading) {
    close_section();
    html_ += fmt::format("<section><h2>{}</h2>\n", inline_html(heading.text));
    in_section_ = true;
  }

  void operator()(const Subheading& item) {
    close_item();
    html_ += fmt::format("<article class=\"{}\"><h3>{} {}</h3>\n", name_of(item.badge.tone),
                         badge_html(item.badge), inline_html(item.text));
    in_item_ = true;
  }

  void operator()(const Paragraph& paragraph) {
    html_ += fmt::format("<p>{}</p>\n", inline_html(paragraph.text));
  }

  void operator()(const Bullets& bullets) {
    html_ += "<ul>";
    for (const std::string& item : bullets.items) html_ += fmt::format("<li>{}</li>", inline_html(item));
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
    html_ += fmt::format("<details><summary>{}</summary><pre>", inline_html(listing.title));
    for (const std::string& line : listing.lines) html_ += escape_html(plain(line)) + '\n';
    html_ += "</pre></details>\n";
  }

  std::string finish() {
    close_section();
    return std::move(html_);
  }

 private:
  void add_cell(const Cell& cell) {
    html_ += cell.number ? fmt::format(R"(<td class="number" data-number="{}">)", *cell.number) : "<td>";
    html_ += inline_html(cell.text) + "</td>";
  }

  void close_item() {
    if (std::exchange(in_item_, false)) html_ += "</article>\n";
  }

  void close_section() {
    close_item();
    if (std::exchange(in_section_, false)) html_ += "</section>\n";
  }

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

std::string inline_html(std::string_view text) {
  std::string html;
  for (const TextPiece& piece : pieces_of(text)) {
    html += piece.is_literal ? "<code>" + escape_html(piece.text) + "</code>" : escape_html(piece.text);
  }
  return html;
}

std::string header_html(const Document& document) {
  std::string html = fmt::format("<header><h1>{} {}</h1>\n<div class=\"story\">", badge_html(document.badge),
                                 inline_html(document.title));
  for (const std::string& sentence : document.story)
    html += fmt::format("<p>{}</p>\n", inline_html(sentence));
  html += "</div><dl>";
  for (const Fact& fact : document.facts) {
    html +=
        fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escape_html(fact.label), inline_html(fact.text));
  }
  return html + "</dl></header>\n";
}

std::string blocks_html(const Document& document) {
  HtmlWriter writer;
  for (const Block& block : document.blocks) std::visit(writer, block);
  return writer.finish();
}

}  // namespace leakwatch
