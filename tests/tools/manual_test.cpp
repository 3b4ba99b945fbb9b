#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "base/child_process.h"
#include "base/text.h"
#include "tests/support/folder.h"

using namespace tercel;
using namespace tercel::test;

namespace {

namespace fs = std::filesystem;

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages{TERCEL_SOURCE "/README.md"};
  for (const auto& entry : fs::recursive_directory_iterator(TERCEL_SOURCE "/docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

/// Every `console` block of a page, in order. A block that opens with a file's name is saved first.
std::string commands_of(const fs::path& page) {
  return fmt::format("awk -f '{}/tests/support/console_blocks.awk' '{}' > commands.sh\n{}", TERCEL_SOURCE,
                     page.string(), "test -s commands.sh; bash -e commands.sh");
}

/// The first group of each match.
std::vector<std::string> captures_in(const std::string& text, const char* pattern) {
  const std::regex expression(pattern, std::regex::multiline);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::string prose_of(const fs::path& page) {
  std::string prose;
  bool is_code = false;
  std::istringstream lines(text_of(page));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) is_code = !is_code;
    if (!is_code) prose += line + '\n';
  }
  return prose;
}

/// As GitHub makes them from headings.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  for (const std::string& heading : captures_in(prose_of(page), "^#+ (.*)")) {
    std::string anchor = std::regex_replace(lower(heading), std::regex("[^\\w -]"), "");
    std::ranges::replace(anchor, ' ', '-');
    anchors.insert(anchor);
  }
  return anchors;
}

/// The names in the tables of the pages on results. A row defines those of its first cell, and the parts of those in
/// its second.
class Glossary {
 public:
  Glossary() {
    const std::string text =
        prose_of(TERCEL_SOURCE "/docs/results.md") + prose_of(TERCEL_SOURCE "/docs/study-results.md");
    for (const std::string& cell : captures_in(text, R"(^\|([^|]*)\| [^|])")) add_names(cell, terms_);
    for (const std::string& row : captures_in(text, R"(^(\|.*))")) add_names(row, parts_);
  }

  void check_columns(const fs::path& table, const std::set<std::string>& varied) const {
    const std::vector<CsvRow> rows = rows_of(table);
    for (const auto& [column, value] : rows.at(0)) {
      const size_t dot = column.find('.');
      INFO("the manual must define the column " << column << " of " << table);
      CHECK((varied.contains(column) ||
             terms_.contains(dot == std::string::npos ? column : column.substr(0, dot) + ".NAME")));
    }
  }

  void check_keys(const nlohmann::json& json, const std::string& parent = "") const {
    // Their keys are the user's own names, or columns of the tables.
    static const std::set<std::string> by_name{
        "weights",      "values",     "groups",   "metrics",       "routes",
        "by_partition", "by_size",    "by_week",  "share_in_time", "share_in_time_interval",
        "accounts",     "partitions", "hardware", "prices",        "off_goal",
        "bills"};
    if (!json.is_structured()) return;
    for (const auto& [key, value] : json.items()) {
      if (json.is_object() && !by_name.contains(parent)) {
        INFO("the manual must define the key " << parent << "." << key << " of summary.json");
        CHECK((parent.empty() ? terms_ : parts_).contains(key));
      }
      check_keys(value, json.is_object() && !by_name.contains(parent) ? key : parent + "[]");
    }
  }

 private:
  static void add_names(const std::string& text, std::set<std::string>& names) {
    for (const std::string& name : captures_in(text, "`([^`]+)`")) names.insert(name);
  }

  std::set<std::string> terms_;
  std::set<std::string> parts_;
};

/// The columns that a sweep names after its own axes and settings.
std::set<std::string> varied_columns_in(const nlohmann::json& summary) {
  std::set<std::string> columns;
  if (!summary.contains("compare")) return columns;
  for (const nlohmann::json& variant : summary["variants"]) {
    for (const auto& [column, value] : variant["values"].items()) columns.insert(column);
  }
  return columns;
}

void check_results_are_defined(const fs::path& root) {
  const Glossary glossary;
  std::set<std::string> tables;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const fs::path folder = entry.path().parent_path();
    if (!fs::exists(folder / "report.html")) continue;
    const auto summary = [&] { return nlohmann::json::parse(text_of(folder / "summary.json")); };
    if (entry.path().filename() == "summary.json") glossary.check_keys(summary());
    if (entry.path().extension() != ".csv") continue;
    tables.insert(entry.path().filename());
    glossary.check_columns(entry.path(), entry.path().filename() == "results.csv" ? varied_columns_in(summary())
                                                                                  : std::set<std::string>());
  }
  // Otherwise a table could go unchecked because no page writes it.
  for (const char* table : {"jobs.csv", "results.csv", "accounts.csv", "groups.csv", "designs.csv", "comparison.csv",
                            "trials.csv", "waste.csv"})
    CHECK(tables.contains(table));
}

}  // namespace

TEST_CASE_METHOD(Folder, "the manual's commands run on an installed Tercel, and it defines all that they write") {
  succeeds("cmake --install " + companion_path("..") + " --prefix first && mv first installed");
  for (const fs::path& page : manual_pages()) {
    if (text_of(page).find("```console") == std::string::npos) continue;
    succeeds(fmt::format("export PATH=$PWD/installed/bin:$PATH; mkdir -p pages/{0}; cd pages/{0}\n{1}",
                         page.stem().string(), commands_of(page)));
  }
  check_results_are_defined(path + "/pages");

  // A researcher's program finds the companions, and gives the program's own results.
  succeeds(
      "cmp <(pages/policies/build/my-tercel predict hpl --size 2e5 --device h100-sxm --devices 64) "
      "<(tercel predict hpl --size 2e5 --device h100-sxm --devices 64)");
  refuses("tercel explain pages/policies/one 1", "policy has changed");
}

TEST_CASE("the manual's links lead somewhere, and the README's lead to every page") {
  const std::string readme = text_of(TERCEL_SOURCE "/README.md");
  for (const fs::path& page : manual_pages()) {
    if (page.parent_path().filename() == "docs") CHECK_THAT(readme, Contains("(docs/" + page.filename().string()));
    for (const std::string& link : captures_in(prose_of(page), R"(\]\(([^):]+)\))")) {
      INFO(page << " links to " << link);
      const size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      CHECK(fs::exists(target));
      if (hash != std::string::npos) CHECK(anchors_of(target).contains(link.substr(hash + 1)));
    }
  }
}

TEST_CASE_METHOD(Folder, "the manual's fields are those of the .proto files, and each has a meaning") {
  // If this fails, run tools/document-fields.
  succeeds(TERCEL_SOURCE "/tools/document-fields fields && diff -r fields " TERCEL_SOURCE "/docs/fields");
}

TEST_CASE_METHOD(Folder, "the manual's fields are not written while one lacks a comment") {
  succeeds("mkdir tools && cp " TERCEL_SOURCE "/tools/document-fields tools && (cd " TERCEL_SOURCE
           " && find base models platforms sim workloads -name '*.proto' | xargs cp --parents -t $OLDPWD)\n"
           "echo 'message Crate { optional string name = 1; optional double heft = 2; }' >> base/citation.proto");
  const Finished done = run("tools/document-fields");
  CHECK(done.status == 1);
  CHECK(done.errors == "base/citation.proto: Crate.heft needs a comment\n");
}
