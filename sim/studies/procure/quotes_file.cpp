#include "sim/studies/procure/quotes_file.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <regex>
#include <set>

#include "base/csv.h"
#include "base/protobuf_lists.h"
#include "platforms/device_defaults.h"
#include "platforms/device_names.h"
#include "platforms/policy.h"
#include "sim/scenario/purchase.pb.h"
#include "sim/studies/procure/quote_cells.h"

namespace tercel {
namespace {

/// One row, with its cells by column.
struct QuoteRow {
  std::string where;
  std::map<QuoteColumn, std::string> cells;
  /// All its cells but the vendor's, in lower case, since a label may stand in any.
  std::string text;

  [[nodiscard]] bool has(QuoteColumn column) const { return cells.contains(column); }
  [[nodiscard]] std::string operator[](QuoteColumn column) const { return has(column) ? cells.at(column) : ""; }
};

struct QuoteSheet {
  std::vector<QuoteRow> rows;
  /// As each was written, and its unit.
  std::map<QuoteColumn, std::pair<std::string, std::string>> headings;
  std::vector<std::string> unused;
};

std::string find_quotes_header(InputFile& file) {
  using enum QuoteColumn;
  while (const auto line = file.next_line()) {
    std::set<QuoteColumn> columns;
    for (const std::string_view text : possible_headings(*line)) {
      if (const auto heading = quote_headed(text)) columns.insert(heading->column);
    }
    if (columns.size() < 3) continue;
    if (columns.contains(kNetPrice)) columns.insert(kUnitPrice);
    for (const auto& [one, other, name] : {std::tuple(kVendor, kOption, "vendor"),
                                           {kCount, kCount, "count"},
                                           {kCpu, kSockets, "CPU"},
                                           {kHostMemory, kHostMemory, "memory"},
                                           {kUnitPrice, kLineTotal, "price"}}) {
      if (!columns.contains(one) && !columns.contains(other))
        throw InputError(file.where(), fmt::format("the header has no column for the {0}; head one \"{0}\"", name));
    }
    return std::string(*line);
  }
  throw InputError(file.name(),
                   "needs a header with vendor, count, CPU, memory, GPU, GPUs per node and price; `tercel procure "
                   "--template -o quotes.csv` writes an example");
}

QuoteSheet read_sheet(const std::string& path) {
  constexpr size_t kMostRows = 1000;
  InputFile file(path);
  CsvRecords records(file, find_quotes_header(file));
  QuoteSheet sheet;
  std::map<size_t, QuoteColumn> columns;
  for (size_t i = 0; i < records.headings().size(); ++i) {
    const std::string& text = records.headings()[i];
    const std::optional<QuoteHeading> heading = quote_headed(text);
    if (!heading && !text.empty()) sheet.unused.push_back(as_utf8(text));
    if (!heading) continue;
    const auto [first, is_new] = sheet.headings.try_emplace(heading->column, text, heading->unit);
    if (is_new) columns[i] = heading->column;
    if (!is_new && heading->column > QuoteColumn::kItem)
      throw InputError(file.where(), fmt::format("{} and {} mean the same; keep one", in_quotes(first->second.first),
                                                 in_quotes(text)));
  }
  for (auto record = records.next(); !record.empty(); record = records.next()) {
    if (sheet.rows.size() == kMostRows) throw InputError(file.where(), "there may be at most 1,000 lines of quotes");
    QuoteRow& row = sheet.rows.emplace_back(QuoteRow{file.where()});
    for (const auto& [i, column] : columns) {
      static const std::vector<std::string_view> kBlanks = words_of("- – — n/a na #n/a none no included incl. $-");
      if (!record[i].empty() && std::ranges::count(kBlanks, lower(record[i])) == 0)
        row.cells[column] = as_utf8(record[i]);
    }
    for (size_t i = 0; i < record.size(); ++i) {
      const bool is_vendor = columns.contains(i) && columns[i] == QuoteColumn::kVendor;
      row.text += " " + (is_vendor ? "" : lower(record[i].substr(0, 100)));
    }
    row.text.resize(std::min<size_t>(row.text.size(), 2000));
    // A column headed "GPUs" may hold "8x H200".
    for (const auto& [count, device] :
         {std::pair(QuoteColumn::kGpuCount, QuoteColumn::kGpu), {QuoteColumn::kSockets, QuoteColumn::kCpu}}) {
      if (sheet.headings.contains(device) || !row.has(count) || to_number(row[count])) continue;
      row.cells[device] = row[count];
      row.cells.erase(count);
    }
  }
  return sheet;
}

class QuotesReader {
 public:
  QuotesReader(const QuoteSheet& sheet, config::Purchase& purchase, Locations& locations)
      : sheet_(sheet), purchase_(purchase), locations_(locations) {
    for (const QuoteRow& row : sheet.rows) {
      if (const auto order = order_shown_by(row[kDelivery]); order && *order != DateOrder::kUnknown) order_ = *order;
      if (const auto years = lead_time_in(row)) soonest_ = std::min(soonest_, *years);
    }
  }

  void read() {
    for (const QuoteRow& row : sheet_.rows) {
      row_ = &row;
      if (is_total()) {
        check_total();
      } else {
        read_line();
      }
    }
    for (auto& [name, sums] : sums_) settle(element_named(*purchase_.mutable_offers(), name, "offer"), sums);
    for (const std::string& currency : currencies_) {
      if (currency != "$" && currency != "usd") purchase_.set_quote_currency(boost::to_upper_copy(currency));
    }
  }

 private:
  using enum QuoteColumn;
  struct Sums {
    std::string where;
    double nodes = 0;
    double others = 0;
    double yearly = 0;

    [[nodiscard]] double total() const { return nodes + others + yearly; }
  };

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(row_->where, cause); }

  template <class Parse>
  auto read(QuoteColumn column, Parse parse) const {
    const auto heading = sheet_.headings.find(column);
    return at_place(
        [&] { return row_->where + (heading != sheet_.headings.end() ? ": " + printable(heading->second.first) : ""); },
        [&] { return parse((*row_)[column]); });
  }

  [[nodiscard]] uint32_t whole_number(QuoteColumn column, double most) const {
    return read(column, [&](const std::string& cell) {
      const double number = parse_written_number(
          cell.substr(0, cell.empty() || !is_digit(cell[0]) ? cell.size() : cell.find_first_of("nNxX")));
      if (number < 0 || number > most || number != std::round(number))
        throw InputError(fmt::format("{} is not a whole number of up to {}{}", in_quotes(cell), readable(most),
                                     column == kCount ? "" : ", for one node"));
      return static_cast<uint32_t>(number);
    });
  }

  [[nodiscard]] QuoteColumn price_column() const { return row_->has(kNetPrice) ? kNetPrice : kUnitPrice; }
  [[nodiscard]] bool has_price() const { return row_->has(price_column()) || row_->has(kLineTotal); }
  [[nodiscard]] bool says(const std::regex& words) const { return std::regex_search(row_->text, words); }

  double money(QuoteColumn column) {
    const std::string text = lower((*row_)[column] + (*row_)[kCurrency]);
    for (const auto& [sign, currency] : {std::pair("usd", "usd"),
                                         {"cad", "cad"},
                                         {"aud", "aud"},
                                         {"chf", "chf"},
                                         {"eur", "eur"},
                                         {"€", "eur"},
                                         {"gbp", "gbp"},
                                         {"£", "gbp"},
                                         {"$", "$"}}) {
      if (text.find(sign) == std::string::npos) continue;
      currencies_.insert(currency);
      break;
    }
    // A dollar sign goes with any one kind of dollar.
    const bool has_dollars = currencies_.contains("usd") || currencies_.contains("cad") || currencies_.contains("aud");
    if (currencies_.size() > (has_dollars && currencies_.contains("$") ? 2 : 1))
      refuse("the prices are in more than one currency; convert them to one");
    const bool is_in_thousands = sheet_.headings.at(column).second.find('k') != std::string::npos;
    return read(column, parse_money) * (is_in_thousands ? 1e3 : 1);
  }

  [[nodiscard]] std::optional<double> lead_time_in(const QuoteRow& row) const {
    if (!row.has(kDelivery)) return std::nullopt;
    return quoted_lead_time(row[kDelivery] + (to_number(row[kDelivery]) ? sheet_.headings.at(kDelivery).second : ""));
  }

  bool is_total() {
    static const std::regex kTotal(R"(\b((sub-?)?totals?|sum|amount due|balance due)\b)");
    const auto is_label = [&](QuoteColumn column) {
      return std::regex_search(lower((*row_)[column].substr(0, 200)), kTotal);
    };
    const auto is_hardware = [&](QuoteColumn column) { return row_->has(column) && !is_label(column); };
    if (is_hardware(kCpu) || is_hardware(kGpu)) return false;
    if (says(kTotal) || (is_label(kVendor) && (*row_)[kVendor] != vendor_)) return true;
    // A sum may have no label at all.
    const QuoteColumn column = row_->has(kLineTotal) ? kLineTotal : price_column();
    return row_->has(column) && sums_.contains(name_) && is_a_sum(money(column));
  }

  /// Of the lines of the last quote so far, or of all.
  [[nodiscard]] bool is_a_sum(double amount) const {
    double all = 0;
    for (const auto& [name, sums] : sums_) all += sums.total();
    return std::min(std::abs(all - amount), std::abs(sums_.at(name_).total() - amount)) <= 0.001 * std::abs(amount);
  }

  /// It shows whether the prices were read as they were meant.
  void check_total() {
    const QuoteColumn column = row_->has(kLineTotal) ? kLineTotal : price_column();
    if (!row_->has(column) || !sums_.contains(name_)) return;
    const double stated = money(column);
    if (is_a_sum(stated)) return;
    refuse(
        fmt::format("this total is {}, but the lines of {} come to {}. A price is for one node; head a column "
                    "\"Total\" if it is for the whole line",
                    readable(stated), in_quotes(name_), readable(sums_[name_].total())));
  }

  double line_total(double count) {
    if (row_->has(kDiscount) && !row_->has(kNetPrice) && to_number((*row_)[kDiscount]) != 0 &&
        (*row_)[kDiscount] != "0%")
      refuse("the price may be before the discount or after it; give the price to pay in a column \"Net price\"");
    if (!row_->has(kLineTotal)) return count * money(price_column());
    const double total = money(kLineTotal);
    if (const double product = row_->has(price_column()) ? count * money(price_column()) : total;
        std::abs(product - total) > 0.005 * std::abs(total))
      refuse(fmt::format("the count times the price is {}, but the line's total is {}", readable(product),
                         readable(total)));
    return total;
  }

  void read_line() {
    // A sheet may name a vendor once, above its other lines.
    const bool is_new_vendor = row_->has(kVendor) && lower((*row_)[kVendor]) != lower(vendor_);
    if (row_->has(kOption) || is_new_vendor) option_ = (*row_)[kOption];
    if (is_new_vendor) vendor_ = (*row_)[kVendor];
    const bool has_nodes = row_->has(kCpu) || row_->has(kGpu) || row_->has(kHostMemory);
    if (!has_nodes && !has_price()) return;
    if (!has_price()) refuse("these nodes have no price");
    if (has_nodes && !row_->has(kCount)) refuse("these nodes have no count");
    const uint32_t count = row_->has(kCount) ? whole_number(kCount, 100'000) : 1;
    if (count == 0) return;
    config::Offer& offer = offer_of_row();
    const double total = line_total(count);
    if (!has_nodes) return add_other_line(total);
    sums_[name_].nodes += total;
    if (total <= 0) refuse("the price of nodes must be above 0");
    FieldPath path = FieldPath("purchase.offers") / name_;
    config::Offer* step = &offer;
    if (row_->has(kDelivery) || row_->has(kPartition)) {
      path = (path / "steps").element("", offer.steps_size());
      read_terms(*(step = offer.add_steps()));
    }
    for (const FieldPath& field : {path, (path / "nodes").element("", step->nodes_size())})
      locations_.record(field, row_->where, true);
    config::NodeType& type = *step->add_nodes();
    type.set_count(count);
    type.set_price_usd(total / count);
    read_hardware(type);
  }

  void add_other_line(double total) {
    static const std::regex kCredit(R"(\b(discount|rebate|credit|trade-?in)s?\b)");
    static const std::regex kYearly(R"(\b(per (year|annum)|annual(ly)?|yearly|each year)\b|/ ?(yr|year)\b)");
    static const std::regex kMonthly(R"(\b(per month|monthly)\b|/ ?mo(nth)?\b)");
    if (says(kMonthly) || (says(kYearly) && total != line_total(1)))
      refuse(
          "this cost may or may not recur; give it for one year with \"per year\" and a count of 1, or in all without");
    (says(kYearly) && !says(kCredit) && total > 0 ? sums_[name_].yearly : sums_[name_].others) +=
        says(kCredit) ? -std::abs(total) : total;
  }

  config::Offer& offer_of_row() {
    name_ = std::string(trim(vendor_ + " " + option_));
    if (name_.empty()) refuse("the row names no vendor");
    for (const auto& [name, sums] : sums_) name_ = lower(name) == lower(name_) ? name : name_;
    config::Offer* offer = find_element(*purchase_.mutable_offers(), name_);
    if (sums_.try_emplace(name_, Sums{row_->where}).second) {
      if (offer != nullptr) refuse("the study has an offer called " + in_quotes(name_) + " already");
      (offer = purchase_.add_offers())->set_name(name_);
    }
    return *offer;
  }

  void read_terms(config::Offer& step) const {
    const std::string partitions = (*row_)[kPartition];
    for (const std::string_view partition : words_of(partitions, ",; ")) step.add_joins(std::string(partition));
    if (!row_->has(kDelivery)) return;
    if (const std::optional<double> years = lead_time_in(*row_)) return step.set_year(1 + *years - soonest_);
    step.set_date(read(kDelivery, [&](const std::string& cell) { return quoted_date(cell, order_); }));
    if (soonest_ < kUnlimited) refuse("this delivery is a date, and another is a length of time; give all in one way");
  }

  void refuse_mixture(QuoteColumn column) const {
    static const std::regex kJoiner(R"([+&/,;]| and | or | plus )");
    const std::string cell = lower((*row_)[column].substr(0, 200));
    std::set<std::string> devices;
    for (auto part = std::sregex_token_iterator(cell.begin(), cell.end(), kJoiner, -1); part != decltype(part)();
         ++part) {
      const auto& rows = devices_known_as(quoted_devices(std::string(trim(part->str()))).second,
                                          column == kCpu ? "cpu" : "gpu", OtherWords::kIgnored);
      if (!rows.empty()) devices.insert(rows[0]->name);
    }
    if (devices.size() > 1) refuse(in_quotes((*row_)[column]) + " names more than one model; a node can have only one");
  }

  /// Its description, and how many each node has; 0 if the row does not say.
  std::pair<config::Device, uint32_t> device_in(QuoteColumn column, QuoteColumn count_column) {
    const auto [count, text] = quoted_devices((*row_)[column]);
    refuse_mixture(column);
    const std::vector<const CatalogueRow*>& rows =
        devices_known_as(text, column == kCpu ? "cpu" : "gpu", OtherWords::kIgnored);
    if (rows.empty()) refuse(unknown_device(text));
    if (rows[0]->name != text && std::ranges::count(purchase_.matches(), text, &config::DeviceMatch::text) == 0) {
      config::DeviceMatch& match = *purchase_.add_matches();
      match.set_text(text);
      match.set_device(rows[0]->name);
      match.set_guessed(rows.size() > 1);
    }
    const uint32_t stated = row_->has(count_column) ? whole_number(count_column, 72) : static_cast<uint32_t>(count);
    if (count > 0 && stated != count)
      refuse(fmt::format("{} disagrees with the {} for each node", in_quotes((*row_)[column]), stated));
    config::Device device = rows[0]->description();
    complete(device);
    return {device, stated};
  }

  void read_hardware(config::NodeType& type) {
    if (!row_->has(kCpu) || !row_->has(kHostMemory))
      refuse(fmt::format("these nodes have no {}", row_->has(kCpu) ? "memory" : "CPU"));
    const auto [cpu, sockets] = device_in(kCpu, kSockets);
    type.set_cpu(cpu.name());
    if (sockets > 0) type.set_sockets(sockets);
    const std::string& unit = sheet_.headings.at(kHostMemory).second;
    type.set_memory(
        fmt::format("{:.0f}G", read(kHostMemory, [&](const std::string& cell) { return quoted_memory(cell, unit); })));
    double gpu_watts = 0;
    if (row_->has(kGpu) && (*row_)[kGpu] != "0") {
      const auto [gpu, count] = device_in(kGpu, kGpuCount);
      if (count == 0) refuse("say how many GPUs each node has, in a column \"GPUs per node\"");
      if (count > 8 && row_->has(kGpuCount) &&
          lower(sheet_.headings.at(kGpuCount).first).find("node") == std::string::npos)
        refuse(
            fmt::format("{} GPUs may be for the whole line; give those of one node, under \"GPUs per node\"", count));
      type.add_accelerators()->set_device(gpu.name());
      type.mutable_accelerators(0)->set_count(count);
      gpu_watts = count * gpu.tdp_watts();
    } else if (row_->has(kGpuCount) && whole_number(kGpuCount, 72) > 0) {
      refuse("the row counts GPUs, but does not say which");
    }
    if (row_->has(kPower)) read_power((sockets > 0 ? sockets : 2) * cpu.tdp_watts(), gpu_watts, type);
  }

  /// A figure above the parts' ratings is the nameplate, and one below them is what the node draws at work.
  void read_power(double cpu_watts, double gpu_watts, config::NodeType& type) const {
    const double watts =
        read(kPower, [&](const std::string& cell) { return quoted_watts(cell, sheet_.headings.at(kPower).second); });
    const double share = watts / (cpu_watts + gpu_watts);
    if (share < 0.3 || share > 5)
      refuse(fmt::format("{} W is unlikely for one node, whose CPUs and GPUs are rated at {} W", readable(watts),
                         readable(cpu_watts + gpu_watts)));
    if (share >= 1) return type.set_supply_watts(watts);
    type.set_busy_watts(share * cpu_watts);
    for (config::Accelerators& group : *type.mutable_accelerators())
      group.set_busy_watts(share * gpu_watts / group.count());
  }

  /// Lines that are not of nodes are other capital. If they are a discount, the nodes share it.
  static void settle(config::Offer& offer, const Sums& sums) {
    if (sums.nodes == 0)
      throw InputError(sums.where, in_quotes(offer.name()) +
                                       " has no nodes; give each of its lines its vendor's name, or leave that blank");
    if (sums.nodes + sums.others <= 0)
      throw InputError(sums.where, "the discounts of " + in_quotes(offer.name()) + " are more than its price");
    config::Offer& first = offer.nodes().empty() ? *offer.mutable_steps(0) : offer;
    if (sums.others > 0) first.set_other_capital(sums.others);
    if (sums.yearly > 0) first.set_other_yearly(sums.yearly);
    const auto discount = [&](config::Offer& step) {
      for (config::NodeType& type : *step.mutable_nodes())
        type.set_price_usd(type.price_usd() * (1 + std::min(0.0, sums.others) / sums.nodes));
    };
    discount(offer);
    std::ranges::for_each(*offer.mutable_steps(), discount);
  }

  const QuoteSheet& sheet_;
  config::Purchase& purchase_;
  Locations& locations_;
  DateOrder order_ = DateOrder::kUnknown;
  /// Of the deliveries that are lengths of time, in years. The service life begins then.
  double soonest_ = kUnlimited;
  std::set<std::string> currencies_;
  /// By offer.
  std::map<std::string, Sums> sums_;
  const QuoteRow* row_ = nullptr;
  std::string vendor_;
  std::string option_;
  std::string name_;
};

}  // namespace

void read_quotes_file(const std::string& path, config::Purchase& purchase, Locations& locations) {
  const QuoteSheet sheet = read_sheet(path);
  const int before = purchase.offers_size();
  QuotesReader(sheet, purchase, locations).read();
  if (purchase.offers_size() == before) throw InputError(path, "has no quotes under its header");
  purchase.mutable_unused_quote_columns()->Add(sheet.unused.begin(), sheet.unused.end());
}

}  // namespace tercel
