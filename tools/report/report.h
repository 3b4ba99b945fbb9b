#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tercel {

struct Chart {
  enum class Kind { kLines, kColumns, kBars, kAgreement, kPoints };
  struct Series {
    std::string name;
    /// Columns and bars have a y for each category. Lines and points have an x for each y, as does agreement:
    /// points on logarithmic axes, about the line where they are equal.
    std::vector<double> x;
    /// NaN leaves a gap.
    std::vector<double> y;
    /// The ends of each y's 95% interval, if it has one.
    std::vector<double> low;
    std::vector<double> high;
    /// For points: what each is called.
    std::vector<std::string> labels;
    /// For points: a line joins them.
    bool is_joined = false;
    /// It is there only for comparison, and is drawn in grey.
    bool is_muted = false;
  };
  /// A named line across the chart.
  struct Mark {
    double x;
    std::string name;
  };
  Kind kind = Kind::kLines;
  /// Both are required, with any unit. For bars, which lie on their side, x is still the categories' axis.
  std::string x_label;
  std::string y_label;
  std::vector<std::string> categories;
  std::vector<Series> series;
  /// For points.
  std::vector<Mark> marks;
  /// For points: the x axis is logarithmic, with a tick at each point.
  bool is_logarithmic = false;
  bool is_stacked = false;
};

/// What a committee reads first, in whole sentences with no field names. A part that is empty is left out.
struct Brief {
  std::string action;
  std::string cost;
  /// On users.
  std::string effect;
  std::string confidence;
  /// What would change the answer.
  std::string sensitivity;
};

/// A list of blocks, which one static page draws. All text stays text.
class Report {
 public:
  /// Near the start of every page.
  static constexpr std::string_view kMark = R"(<meta name="generator" content="Tercel">)";

  using Row = std::vector<std::string>;

  explicit Report(const std::string& title);
  Report(Report&&) noexcept;
  ~Report();

  /// What the page opens with: one short sentence, and what qualifies it.
  void add_answer(const std::string& headline, const std::string& detail = {});
  void add_brief(const Brief& brief);
  /// Under the answer, and marked so that they are read with it.
  void add_warnings(const std::vector<std::string>& items);
  void add_heading(const std::string& text);
  /// The same for a section that a terminal is still shown.
  void add_lead_heading(const std::string& text);
  void add_text(const std::string& text);
  void add_list(const std::vector<std::string>& items);
  /// Pairs of a label and a figure.
  void add_figures(const std::vector<Row>& figures);
  /// A table with a `folded_title` is closed until the reader opens it. One without rows is left out.
  void add_table(const Row& headings, const std::vector<Row>& rows, const std::string& folded_title = {});
  /// A long table, of which the first rows show. If there are `pages`, each row's name links to its own.
  void add_long_table(const Row& headings, const std::vector<Row>& rows, const std::vector<std::string>& pages = {});
  void add_chart(const Chart& chart);
  /// Lines to be copied.
  void add_code(const std::vector<std::string>& lines);
  /// A block that a study's own scripts draw, from `json`. They are named by their files, and the last of them sets
  /// `DRAW[its name]`.
  void add_scripted(const std::vector<std::string>& scripts, const std::string& json);

  /// Prints what comes before the first heading, for a terminal.
  void print_lead() const;
  /// One page that needs no network.
  [[nodiscard]] std::string html() const;

 private:
  struct Content;
  std::unique_ptr<Content> content_;
};

}  // namespace tercel
