#include <fmt/core.h>

#include <map>

#include "base/csv.h"
#include "base/text.h"
#include "models/fitting/formats.h"

namespace tercel {
namespace {

const std::vector<std::string> kHeadings{
    "app",    "size",  "device", "platform", "node_type",       "nodes",   "devices", "cores", "precision",
    "block",  "p",     "q",      "tokens",   "tensor_parallel", "seconds", "rate",    "watts", "speedup",
    "system", "basis", "source", "note"};

std::string folded(std::string_view heading) {
  std::string text = lower(trim(heading));
  std::ranges::replace(text, ' ', '_');
  return text;
}

/// One record, by heading.
class Fields {
 public:
  explicit Fields(CsvRecords& records) : records_(records) {}

  std::string text(const std::string& heading) { return values[heading]; }

  /// Above 0, or 0 if it is empty.
  double number(const std::string& heading) {
    std::string field = values[heading];
    if (field.empty()) return 0;
    records_.read_decimal_comma(field);
    const auto value = to_number(field);
    if (!value || *value <= 0) {
      throw InputError(fmt::format("{}: {} is {}", heading, in_quotes(field),
                                   !value       ? "not a plain number"
                                   : *value < 0 ? "negative"
                                                : "zero"));
    }
    return *value;
  }

  int count(const std::string& heading) {
    const double value = number(heading);
    if (value > 1e6 || value != std::floor(value))
      throw InputError(heading + ": must be a whole number of at most 1,000,000");
    return static_cast<int>(value);
  }

  std::map<std::string, std::string> values;

 private:
  CsvRecords& records_;
};

Basis parse_basis(const std::string& text) {
  std::vector<std::string> names;
  for (auto basis = Basis::kMeasured; basis <= Basis::kAssumed;
       basis = static_cast<Basis>(static_cast<int>(basis) + 1)) {
    if (names.emplace_back(name_of(basis)) == lower(text) || text.empty()) return basis;
  }
  throw InputError(unknown_name("basis", text, names));
}

void add_readings(Fields& fields, const std::string& where, std::vector<Reading>& readings) {
  Reading reading{
      .where = where,
      .app = lower(fields.text("app")),
      .problem = {.size = fields.number("size"),
                  .block = fields.count("block"),
                  .grid_rows = fields.count("p"),
                  .tokens = fields.number("tokens"),
                  .tensor_parallel = fields.count("tensor_parallel")},
      .hardware = {fields.text("platform"), fields.text("node_type"), fields.text("device"), fields.number("nodes"),
                   fields.number("devices"), fields.number("cores")},
      .basis = parse_basis(fields.text("basis")),
      .system = fields.text("system"),
  };
  if (!fields.text("precision").empty()) reading.problem.precision = parse_precision(fields.text("precision"));
  HardwareName& hardware = reading.hardware;
  if (hardware.nodes + hardware.devices + hardware.cores == 0)
    hardware.devices = fields.number("p") * fields.number("q");
  reading.rate_too = fields.number("rate");
  const size_t before = readings.size();
  using enum Reading::Quantity;
  for (const auto& [heading, quantity] :
       {std::pair{"seconds", kSeconds}, {"rate", kRate}, {"watts", kWatts}, {"speedup", kSpeedup}}) {
    reading.quantity = quantity;
    reading.value = fields.number(heading);
    // A time and a rate are one timing.
    if (reading.value > 0 && !(quantity == kRate && readings.size() > before)) readings.push_back(reading);
  }
  if (readings.size() == before) throw InputError("give `seconds`, `rate`, `watts` or `speedup`");
}

}  // namespace

bool is_measurement_header(std::string_view line) {
  const auto is_known = [](std::string_view heading) { return std::ranges::count(kHeadings, folded(heading)) > 0; };
  return !line.starts_with('#') && std::ranges::count_if(possible_headings(line), is_known) >= 2;
}

std::vector<Reading> read_measurement_csv(InputFile& file, std::string_view header) {
  CsvRecords records(file, header);
  std::vector<std::string> headings;
  for (const std::string& heading : records.headings()) {
    // A column that was meant to count, such as `gpus`, must not pass unseen.
    if (!heading.empty() && std::ranges::count(kHeadings, folded(heading)) == 0) {
      throw InputError(file.where(), unknown_name("column", heading, kHeadings));
    }
    headings.push_back(folded(heading));
  }
  std::vector<Reading> readings;
  Fields fields(records);
  for (auto record = records.next(); !record.empty(); record = records.next()) {
    for (size_t i = 0; i < record.size(); ++i) fields.values[headings[i]] = record[i];
    try {
      add_readings(fields, file.where(), readings);
    } catch (const InputError& error) {
      if (std::string_view(error.what()).starts_with(file.where())) throw;
      throw InputError(file.where(), error.what());
    }
  }
  return readings;
}

}  // namespace tercel
