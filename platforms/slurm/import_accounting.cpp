#include <fmt/format.h>

#include <utility>

#include "base/input_file.h"
#include "base/text.h"
#include "platforms/slurm/import.h"
#include "platforms/slurm/steps.h"

namespace tercel::slurm {
namespace {

/// Heads the setting that holds how far `sacctmgr show assoc tree` has indented a row.
constexpr std::string_view kIndent = "indent";

/// Each row's fields that have a value, by their headings without spaces.
std::vector<Settings> read_table(const std::string& path, std::string_view key_column, std::string_view table) {
  InputFile file(path);
  std::vector<std::string> headings;
  std::vector<Settings> rows;
  while (const auto line = file.next_line()) {
    const std::vector<std::string_view> fields = split(*line, '|');
    if (trim(*line).empty() || (headings.empty() && fields.size() == 1)) continue;
    if (headings.empty()) {
      for (const std::string_view field : fields) std::erase(headings.emplace_back(trim(field)), ' ');
      if (std::ranges::count(headings, lower(key_column), lower) == 0) break;
      continue;
    }
    if (fields.size() != headings.size())
      throw InputError(file.where(),
                       fmt::format("{}, where the header has {}", counted(fields.size(), "field"), headings.size()));
    Settings& row = rows.emplace_back();
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!trim(fields[i]).empty()) row.set({headings[i], std::string(trim(fields[i])), file.where()});
      if (lower(headings[i]) != lower(key_column)) continue;
      if (trim(fields[i]).empty()) throw InputError(file.where(), fmt::format("this row has no {}", key_column));
      row.set({std::string(kIndent), std::to_string(fields[i].find_first_not_of(' '))});
    }
  }
  if (rows.empty()) {
    throw InputError(file.name(),
                     fmt::format("is not what `sacctmgr -P show {}` prints: rows under a header with `{}`, parted by |",
                                 table, key_column));
  }
  return rows;
}

/// Limits differ from row to row, so each is listed by its column alone.
void note_columns(config::Platform& platform, const Settings& row, std::string_view harmless, std::string_view owner) {
  Settings columns;
  for (const Setting& setting : row.rest()) columns.set({setting.key});
  note_rest(platform, columns, std::string(harmless) + " " + std::string(kIndent), owner);
}

template <class Elements>
auto& element_named(Elements& elements, const std::string& name) {
  const auto found = std::ranges::find(elements, name, [](const auto& element) { return lower(element.name()); });
  auto& element = found != elements.end() ? *found : *elements.Add();
  if (!element.has_name()) element.set_name(name);
  return element;
}

void read_preemption(Settings& row, config::Platform& platform, config::Qos& qos) {
  for (const std::string& victim : parse_names(row.take_text("Preempt"))) qos.add_preempts(victim);
  config::Preemptible preemptible = take_preemptible(row, platform);
  if (const auto exempt = row.take("PreemptExemptTime"); exempt && !exempt->read(parse_minutes).empty())
    preemptible.set_exempt_time(exempt->read(parse_minutes));
  if (platform.scheduler().slurm().preempt_by() != config::Slurm::NONE) *qos.mutable_preemptible() = preemptible;
}

QosCaps import_qos(Settings row, config::Platform& platform) {
  QosCaps caps{lower(row.take_text("Name")), take_caps(row)};
  config::Qos& qos = element_named(*platform.mutable_qos(), caps.name);
  if (const auto priority = row.take("Priority")) qos.set_priority(priority->read(parse_count));
  read_preemption(row, platform, qos);
  const double factor = row.take("UsageFactor").value_or(Setting{.value = "1"}).read(parse_number);
  if (factor != 1) {
    config::Multiplier& multiplier = element_named(*platform.mutable_tariff()->mutable_multipliers(), caps.name);
    multiplier.mutable_when()->clear_qos();
    multiplier.mutable_when()->add_qos(qos.name());
    multiplier.set_factor(factor);
  }
  Settings flags = row.take_list("Flags");
  caps.is_over_partitions = flags.take("OverPartQOS").has_value();
  caps.decays = !flags.take("NoDecay");
  if (flags.take("NoReserve")) qos.set_reserves(false);
  note_rest(platform, flags, "DenyOnLimit", "QOS flag ");
  note_columns(platform, row, "ID Description", "QOS ");
  return caps;
}

std::vector<QosCaps> import_qos(const std::string& path, config::Platform& platform) {
  std::vector<QosCaps> all;
  const bool has_default = !platform.qos().empty();
  for (const Settings& row : read_table(path, "Name", "qos")) all.push_back(import_qos(row, platform));
  auto& listed = *platform.mutable_qos();
  if (const int normal = find_named(all, "normal"); normal > 0 && !has_default) listed.SwapElements(0, normal);
  for (config::Qos& qos : listed) {
    auto& victims = *qos.mutable_preempts();
    const auto is_absent = [&](const std::string& name) {
      return std::ranges::count(listed, name, &config::Qos::name) == 0;
    };
    victims.erase(std::remove_if(victims.begin(), victims.end(), is_absent), victims.end());
  }
  return all;
}

/// One database may serve several clusters.
std::vector<Settings> rows_of_cluster(std::vector<Settings> rows, const std::string& path, config::Platform& platform) {
  const std::string cluster = platform.name();
  std::map<std::string, std::vector<Settings>> by_cluster;
  for (Settings& row : rows) {
    const std::string name = lower(row.take_text("Cluster"));
    by_cluster[name].push_back(std::move(row));
  }
  if (const auto& [name, its_rows] = *by_cluster.begin(); by_cluster.size() == 1) {
    if (!name.empty() && !cluster.empty() && name != lower(cluster))
      note_unmodelled(
          platform, fmt::format("the associations of {}: those given are of {}", in_quotes(cluster), in_quotes(name)));
    return its_rows;
  }
  if (!by_cluster.contains(lower(cluster)))
    throw InputError(path, "it has several clusters, and none is the platform's, " + in_quotes(cluster));
  return by_cluster[lower(cluster)];
}

class AssociationImporter {
 public:
  explicit AssociationImporter(config::Platform& platform) : platform_(platform) {
    for (config::Account& account : *platform.mutable_accounts()) accounts_[lower(account.name())] = &account;
  }

  AssociationCaps add(Settings row) {
    AssociationCaps caps{lower(row.take_text("Account")), lower(row.take_text("User")),
                         lower(row.take_text("Partition")), take_caps(row)};
    const auto parent = row.take("ParName").value_or(row.take("ParentName").value_or(Setting()));
    const size_t indent = parse_count(row.take_text(kIndent));
    if (caps.user.empty()) {
      add_account(caps.account, lower(parent.value), indent, row);
      // The rows of its users repeat these.
      std::erase_if(caps.caps, [](const Cap& cap) { return cap.column.starts_with("Max"); });
    } else {
      config::Account::User& user = element_named(*account(caps.account).mutable_users(), caps.user);
      read_shares(row, user);
      if (const auto priority = row.take("Priority")) user.set_priority(priority->read(parse_count));
      if (!caps.partition.empty()) note_unmodelled(platform_, "a user's separate fair-share in each partition");
    }
    note_qos_lists(row, !caps.user.empty() && caps.user != "root");
    note_columns(platform_, row, "QOSRaw ID ParID ParentID LFT RGT Lineage Priority Comment", "association ");
    return caps;
  }

  void finish() {
    if (!has_nesting_ && has_account_without_users())
      note_unmodelled(platform_, "the nesting of accounts, which `sacctmgr -P show assoc tree` would give");
  }

 private:
  config::Account& account(const std::string& name) {
    config::Account*& known = accounts_[name];
    if (known == nullptr) (known = platform_.add_accounts())->set_name(name);
    return *known;
  }

  void add_account(const std::string& name, std::string parent, size_t indent, Settings& row) {
    while (!ancestors_.empty() && ancestors_.back().first >= indent) ancestors_.pop_back();
    if (parent.empty() && !ancestors_.empty()) parent = ancestors_.back().second;
    ancestors_.emplace_back(indent, name);
    has_nesting_ = has_nesting_ || !parent.empty();
    if (!parent.empty() && parent != "root") account(name).set_parent(account(parent).name());
    read_shares(row, account(name));
  }

  /// Every job of a history had a QOS that it was allowed, so these matter only to other jobs.
  void note_qos_lists(Settings& row, bool is_of_user) {
    const size_t allowed = parse_names(row.take_text("QOS")).size();
    const std::string usual = lower(row.take_text("DefQOS") + row.take_text("DefaultQOS"));
    if (is_of_user && allowed > 0 && std::cmp_less(allowed, platform_.qos_size()))
      note_unmodelled(platform_, "which QOS each association may use");
    if (is_of_user && !usual.empty() && usual != lower(platform_.qos(0).name()))
      note_unmodelled(platform_, "an association's default QOS, for a job that names none");
  }

  template <class Holder>
  static void read_shares(Settings& row, Holder& holder) {
    for (const char* const heading : {"Share", "Shares", "Fairshare"}) {
      const auto shares = row.take(heading);
      if (!shares) continue;
      lower(shares->value) == "parent" ? holder.set_shares_parent(true) : holder.set_shares(shares->read(parse_count));
    }
  }

  /// Such an account is most likely there to hold others.
  [[nodiscard]] bool has_account_without_users() const {
    return std::ranges::any_of(
        accounts_, [](const auto& entry) { return entry.first != "root" && entry.second->users().empty(); });
  }

  config::Platform& platform_;
  std::map<std::string, config::Account*> accounts_;
  /// The rows above this one that are indented less.
  std::vector<std::pair<size_t, std::string>> ancestors_;
  bool has_nesting_ = false;
};

}  // namespace
}  // namespace tercel::slurm

void tercel::import_accounting(const std::string& associations_path, const std::string& qos_path,
                               config::Platform& platform) {
  using namespace slurm;
  if (platform.imported().has_tables()) {
    throw InputError(
        qos_path.empty() ? associations_path : qos_path,
        "the platform already holds sacctmgr's tables; give --platform again, with both --associations and --qos");
  }
  platform.mutable_imported()->set_has_tables(true);
  const std::vector<QosCaps> qos = qos_path.empty() ? std::vector<QosCaps>() : import_qos(qos_path, platform);
  if (platform.qos().empty()) platform.add_qos()->set_name("normal");
  std::vector<AssociationCaps> associations;
  if (!associations_path.empty()) {
    AssociationImporter importer(platform);
    for (const Settings& row :
         rows_of_cluster(read_table(associations_path, "Account", "assoc"), associations_path, platform))
      associations.push_back(importer.add(row));
    importer.finish();
  }
  if (platform.imported().enforces_limits()) import_limits(qos, associations, platform);
  for (config::Partition& partition : *platform.mutable_partitions()) {
    if (find_named(qos, partition.limits_of_qos()) >= 0) partition.clear_limits_of_qos();
  }
}
