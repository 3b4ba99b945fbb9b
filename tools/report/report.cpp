#include "tools/report/report.h"

#include <fmt/core.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "tools/cli/terminal.h"

namespace tercel {

EmbeddedFiles report_assets();

namespace {

using nlohmann::json;

std::string_view asset(std::string_view name) { return report_assets()[find_named(report_assets(), name)].text; }

/// Five digits are more than a chart shows, and keep the page small.
std::vector<double> rounded(std::vector<double> values) {
  for (double& value : values) value = to_number(fmt::format("{:.5g}", value)).value_or(NAN);
  return values;
}

}  // namespace

struct Report::Content {
  std::string title;
  json blocks = json::array();
  bool has_charts = false;
  std::vector<std::string> scripts{"script", "tables"};
};

Report::Report(const std::string& title) : content_(std::make_unique<Content>()) { content_->title = title; }
Report::Report(Report&&) noexcept = default;
Report::~Report() = default;

void Report::add_answer(const std::string& headline, const std::string& detail) {
  content_->blocks.push_back({{"type", "answer"}, {"headline", headline}, {"detail", trim(detail)}});
}

void Report::add_brief(const Brief& brief) {
  std::vector<Row> rows{{"What to do", brief.action},
                        {"What it costs", brief.cost},
                        {"What users will notice", brief.effect},
                        {"How sure this is", brief.confidence},
                        {"What would change it", brief.sensitivity}};
  for (Row& row : rows) row[1] = std::string(trim(row[1]));
  std::erase_if(rows, [](const Row& row) { return row[1].empty(); });
  content_->blocks.push_back({{"type", "brief"}, {"rows", json(rows)}});
}

void Report::add_warnings(const std::vector<std::string>& items) {
  if (!items.empty()) content_->blocks.push_back({{"type", "warnings"}, {"items", items}});
}

void Report::add_heading(const std::string& text) { content_->blocks.push_back({{"type", "heading"}, {"text", text}}); }

void Report::add_lead_heading(const std::string& text) {
  add_heading(text);
  content_->blocks.back()["inLead"] = true;
}

void Report::add_text(const std::string& text) { content_->blocks.push_back({{"type", "text"}, {"text", text}}); }

void Report::add_list(const std::vector<std::string>& items) {
  if (!items.empty()) content_->blocks.push_back({{"type", "list"}, {"items", items}});
}

void Report::add_figures(const std::vector<Row>& figures) {
  content_->blocks.push_back({{"type", "figures"}, {"rows", figures}});
}

void Report::add_table(const Row& headings, const std::vector<Row>& rows, const std::string& folded_title) {
  if (rows.empty()) return;
  content_->blocks.push_back({{"type", "table"}, {"headings", headings}, {"rows", rows}, {"folded", folded_title}});
}

void Report::add_long_table(const Row& headings, const std::vector<Row>& rows, const std::vector<std::string>& pages) {
  if (rows.empty()) return;
  add_table(headings, rows);
  content_->blocks.back().update({{"isLong", true}, {"pages", pages}});
}

void Report::add_chart(const Chart& chart) {
  constexpr std::array kKinds{"lines", "columns", "bars", "agreement", "points"};
  json series = json::array();
  for (const Chart::Series& one : chart.series) {
    series.push_back({{"name", one.name},
                      {"x", rounded(one.x)},
                      {"y", rounded(one.y)},
                      {"low", rounded(one.low)},
                      {"high", rounded(one.high)},
                      {"labels", one.labels},
                      {"joined", one.is_joined},
                      {"muted", one.is_muted}});
  }
  json marks = json::array();
  for (const auto& [x, name] : chart.marks) marks.push_back({{"x", x}, {"name", name}});
  content_->blocks.push_back({{"type", "chart"},
                              {"kind", kKinds.at(static_cast<size_t>(chart.kind))},
                              {"xLabel", chart.x_label},
                              {"yLabel", chart.y_label},
                              {"categories", chart.categories},
                              {"logarithmic", chart.is_logarithmic},
                              {"stacked", chart.is_stacked},
                              {"marks", marks},
                              {"series", series}});
  if (!std::exchange(content_->has_charts, true))
    content_->scripts.insert(content_->scripts.end(), {"chart.min", "charts", "chart_frame"});
}

void Report::add_code(const std::vector<std::string>& lines) {
  content_->blocks.push_back({{"type", "code"}, {"lines", lines}});
}

void Report::add_scripted(const std::vector<std::string>& scripts, const std::string& json) {
  content_->blocks.push_back({{"type", scripts.back()}, {"data", nlohmann::json::parse(json)}});
  content_->scripts.insert(content_->scripts.end(), scripts.begin(), scripts.end());
}

void Report::print_lead() const {
  for (const json& block : content_->blocks) {
    const std::string type = block["type"];
    if (type == "heading" && !block.contains("inLead")) return;
    if (type == "answer") {
      print_paragraph(block["headline"]);
      if (const std::string detail = block["detail"]; !detail.empty()) print_paragraph(detail);
    } else if (type == "brief") {
      for (const Row row : block["rows"]) print_paragraph(row[1], fmt::format("{:<24}", row[0] + ":"));
    } else if (type == "text") {
      print_paragraph(block["text"]);
    } else if (type == "list" || type == "warnings") {
      for (const std::string item : block["items"]) print_paragraph(item, type == "list" ? "- " : "Warning: ");
    } else if (type == "table") {
      std::vector<Row> rows = block["rows"];
      rows.insert(rows.begin(), block["headings"].get<Row>());
      print_table(rows);
    } else {
      continue;
    }
    fmt::print("\n");
  }
}

std::string Report::html() const {
  std::string data = json{{"title", content_->title}, {"blocks", content_->blocks}}.dump(
      -1, ' ', true, json::error_handler_t::replace);
  // Otherwise a name such as </script> would end the data.
  boost::replace_all(data, "<", "\\u003c");
  std::string scripts;
  for (const std::string& name : content_->scripts) scripts += fmt::format("<script>{}</script>\n", asset(name));
  return fmt::format(fmt::runtime(asset("page")), fmt::arg("style", asset("style")), fmt::arg("data", data),
                     fmt::arg("scripts", scripts));
}

}  // namespace tercel
