#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "platforms/slurm/import.h"
#include "platforms/slurm/steps.h"
#include "platforms/slurm/tables.h"

namespace tercel::slurm {
namespace {

/// Its rows, each of which has a `key`.
std::vector<Settings> rows_with(std::string_view key, const SacctmgrTable& table, const std::string& path) {
  if (table.rows.empty()) throw InputError(path, "has no rows under its header");
  for (Settings row : table.rows) {
    if (const std::string where = row.rest()[0].where; !row.take(key))
      throw InputError(where, fmt::format("this row has no {}", key));
  }
  return table.rows;
}

using Remarks = google::protobuf::RepeatedPtrField<std::string>;

void remark_on_rest(const Settings& settings, std::string_view harmless, Remarks& remarks) {
  config::Platform alone;
  note_rest(alone, settings, harmless);
  remarks.MergeFrom(alone.imported().unmodelled());
}

/// Limits differ from row to row, so the platform lists each by its column alone, and `remarks` get its value.
void note_columns(config::Platform& platform, const Settings& row, std::string harmless, std::string_view owner,
                  Remarks& remarks) {
  harmless += " " + std::string(kIndent);
  Settings columns;
  for (const Setting& setting : row.rest()) columns.set({setting.key});
  note_rest(platform, columns, harmless, owner);
  remark_on_rest(row, harmless, remarks);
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
  caps.is_relative = flags.take("Relative").has_value();
  if (flags.take("NoReserve")) qos.set_reserves(false);
  if (flags.take("PartitionTimeLimit")) qos.set_lifts_max_time(true);
  if (flags.take("PartitionMaxNodes")) qos.set_lifts_max_nodes(true);
  if (flags.take("PartitionMinNodes")) qos.set_lifts_min_nodes(true);
  if (flags.take("UsageFactorSafe")) qos.set_safe(true);
  if (flags.take("RequiresReservation")) qos.set_needs_reservation(true);
  if (const auto multiple = row.take("LimitFactor"); multiple && multiple->read(parse_number) > 0)
    caps.limit_factor = multiple->read(parse_number);
  constexpr std::string_view kHarmlessFlags = "DenyOnLimit PartitionQOS RelativeSet";
  note_rest(platform, flags, kHarmlessFlags, "QOS flag ");
  remark_on_rest(flags, kHarmlessFlags, *qos.mutable_unmodelled());
  note_columns(platform, row, "ID Description", "QOS ", *qos.mutable_unmodelled());
  return caps;
}

std::vector<QosCaps> import_qos(const SacctmgrTable& table, const std::string& path, config::Platform& platform) {
  std::vector<QosCaps> all;
  const bool has_default = !platform.qos().empty();
  for (const Settings& row : rows_with("Name", table, path)) all.push_back(import_qos(row, platform));
  // Plain `sacctmgr show qos` has the one column, and leaves out the other.
  if (platform.imported().enforces_limits() &&
      std::ranges::count(table.headings, "UsageThres") > std::ranges::count(table.headings, "LimitFactor"))
    note_unmodelled(platform,
                    "any LimitFactor, or limit on ageing, of a QOS: `tercel collect` saves those columns too");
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
    const size_t indent = row.take(kIndent).value_or(Setting{.value = "0"}).read(parse_count);
    Remarks* remarks = nullptr;
    if (caps.user.empty()) {
      add_account(caps.account, lower(parent.value), indent, row);
      inherit(lower(account(caps.account).parent()), caps.caps);
      // These are only what its users have unless they have their own.
      const auto is_for_users = [](const Cap& cap) { return cap.column.starts_with("Max"); };
      std::ranges::copy_if(caps.caps, std::back_inserter(for_users_[caps.account]), is_for_users);
      std::erase_if(caps.caps, is_for_users);
      remarks = account(caps.account).mutable_unmodelled();
    } else {
      inherit(caps.account, caps.caps);
      config::Account::User& user = element_named(*account(caps.account).mutable_users(), caps.user);
      read_shares(row, user);
      remarks = user.mutable_unmodelled();
      if (const auto priority = row.take("Priority")) user.set_priority(priority->read(parse_count));
      if (!caps.partition.empty()) note_unmodelled(platform_, "a user's separate fair-share in each partition");
    }
    note_qos_lists(row, !caps.user.empty() && caps.user != "root", *remarks);
    note_columns(platform_, row,
                 "QOSRaw ID ParID ParentID LFT RGT Lineage Priority Comment Description Organization DefaultAccount "
                 "AdminLevel Coordinator *WCKey* Flags",
                 "association ", *remarks);
    return caps;
  }

  void finish() {
    if (!has_nesting_ && has_account_without_users())
      note_unmodelled(platform_, "the nesting of accounts, which `sacctmgr -P show assoc tree` would give");
  }

 private:
  void inherit(const std::string& account_name, std::vector<Cap>& caps) {
    for (const Cap& cap : for_users_[account_name]) {
      if (std::ranges::none_of(caps, [&](const Cap& own) { return own.is_like(cap); })) caps.push_back(cap);
    }
  }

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
  void note_qos_lists(Settings& row, bool is_of_user, Remarks& remarks) {
    const std::vector<std::string> names = parse_names(row.take_text("QOS"));
    const size_t allowed = names.size();
    const std::string usual = lower(row.take_text("DefQOS") + row.take_text("DefaultQOS"));
    if (!is_of_user) return;
    for (const std::string& name : names) *remarks.Add() = std::string(kMayUseQos) + printable(name);
    if (allowed > 0 && std::cmp_less(allowed, platform_.qos_size()))
      note_unmodelled(platform_, "which QOS each association may use");
    if (usual.empty() || usual == lower(platform_.qos(0).name())) return;
    *remarks.Add() = "DefaultQOS=" + printable(usual);
    note_unmodelled(platform_, "an association's default QOS, for a job that names none");
  }

  template <class Holder>
  static void read_shares(Settings& row, Holder& holder) {
    for (const char* const heading : {"Share", "Shares", "Fairshare"}) {
      const auto shares = row.take(heading);
      if (!shares) continue;
      // A dump may give `parent` as the number that stands for it.
      if (lower(shares->value) == "parent" || shares->value == "2147483647") {
        holder.set_shares_parent(true);
      } else {
        holder.set_shares(shares->read(parse_count));
      }
    }
  }

  /// Such an account is most likely there to hold others.
  [[nodiscard]] bool has_account_without_users() const {
    return std::ranges::any_of(
        accounts_, [](const auto& entry) { return entry.first != "root" && entry.second->users().empty(); });
  }

  config::Platform& platform_;
  std::map<std::string, config::Account*> accounts_;
  std::map<std::string, std::vector<Cap>> for_users_;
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
  // Newer releases dump the QOS with the associations.
  const std::string& qos_source = qos_path.empty() ? associations_path : qos_path;
  SacctmgrTable of_qos = read_dump(qos_source).qos;
  if (of_qos.rows.empty() && !qos_path.empty()) of_qos = read_table(qos_path, "Name", "qos");
  const std::vector<QosCaps> qos =
      of_qos.rows.empty() && qos_path.empty() ? std::vector<QosCaps>() : import_qos(of_qos, qos_source, platform);
  if (platform.qos().empty()) platform.add_qos()->set_name("normal");
  std::vector<AssociationCaps> associations;
  if (!associations_path.empty()) {
    SacctmgrTable table = read_dump(associations_path).associations;
    if (table.rows.empty()) table = read_table(associations_path, "Account", "assoc");
    AssociationImporter importer(platform);
    for (const Settings& row :
         rows_of_cluster(rows_with("Account", table, associations_path), associations_path, platform))
      associations.push_back(importer.add(row));
    importer.finish();
  }
  if (platform.imported().enforces_limits()) import_limits(qos, associations, platform);
  for (config::Partition& partition : *platform.mutable_partitions()) {
    if (find_named(qos, partition.limits_of_qos()) >= 0) partition.clear_limits_of_qos();
  }
}
