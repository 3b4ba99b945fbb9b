#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/input_file.h"

namespace tercel {

/// Splits a file into CSV records, which may span lines. Empty records and `#` comments are skipped.
class CsvRecords {
 public:
  /// `header` is the line of `file` that was read last. Its commonest of comma, semicolon and tab is the delimiter.
  CsvRecords(InputFile& file, std::string_view header);
  CsvRecords(const CsvRecords&) = delete;
  CsvRecords& operator=(const CsvRecords&) = delete;
  ~CsvRecords();

  [[nodiscard]] const std::vector<std::string>& headings() const { return headings_; }

  /// The next record, with one trimmed field for each heading; empty at the end. It is valid until the next call.
  std::span<std::string> next();

  /// Where semicolons delimit, rewrites a decimal comma in `field` as a point. `1.234` is refused as ambiguous.
  void read_decimal_comma(std::string& field) const;

 private:
  bool read_record(std::optional<std::string_view> line);

  struct Parser;
  std::unique_ptr<Parser> parser_;
  InputFile& file_;
  char delimiter_;
  std::vector<std::string> headings_;
};

/// The fields of a line that may be a header, without their quotes.
std::vector<std::string_view> possible_headings(std::string_view line);

/// Appends one field. Text that a spreadsheet would run as a formula gets a leading apostrophe.
void append_csv_text(std::string& row, std::string_view text);

}  // namespace tercel
