#include "platforms/anonymise.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

/// An imported limit is named after its holder, with dashes for dots.
void replace_holder(std::string& title, std::string holder, const std::string& pseudonym) {
  std::ranges::replace(holder, '.', '-');
  const auto is_in_word = [&](size_t at) {
    return at < title.size() && std::isalnum(static_cast<unsigned char>(title[at])) != 0;
  };
  for (size_t at = 0; (at = lower(title).find(lower(holder), at)) != std::string::npos; ++at) {
    if (is_in_word(at - 1) || is_in_word(at + holder.size())) continue;
    title.replace(at, holder.size(), pseudonym);
    at += pseudonym.size() - 1;
  }
}

/// Of a limit or a budget.
template <class Scoped>
void anonymise_scope(Scoped& scoped, const Pseudonyms& pseudonyms) {
  const auto replace = [&](Pseudonyms::Kind kind, std::string& name) {
    const std::string pseudonym = pseudonyms.of(kind, name);
    if (pseudonym != name) replace_holder(*scoped.mutable_name(), name, pseudonym);
    name = pseudonym;
  };
  if (scoped.has_account()) replace(Pseudonyms::kAccount, *scoped.mutable_account());
  if (scoped.has_user()) replace(Pseudonyms::kUser, *scoped.mutable_user());
}

}  // namespace

void anonymise_setting(std::string& setting, const Pseudonyms& pseudonyms) {
  const size_t equals = setting.find('=');
  const std::string key = lower(setting.substr(0, equals));
  if (equals == std::string::npos || !(key.ends_with("groups") || key.ends_with("accounts") || key.ends_with("users")))
    return;
  const std::string names = setting.substr(equals + 1);
  setting.resize(equals);
  char separator = '=';
  for (const std::string_view name : split(names, ','))
    setting += std::exchange(separator, ',') +
               pseudonyms.of(key.ends_with("users") ? Pseudonyms::kUser : Pseudonyms::kAccount, name);
}

void anonymise(config::Platform& platform, const Pseudonyms& pseudonyms) {
  for (config::Account& account : *platform.mutable_accounts()) {
    account.set_name(pseudonyms.of(Pseudonyms::kAccount, account.name()));
    if (account.has_parent()) account.set_parent(pseudonyms.of(Pseudonyms::kAccount, account.parent()));
    for (config::Account::User& user : *account.mutable_users())
      user.set_name(pseudonyms.of(Pseudonyms::kUser, user.name()));
  }
  for (config::Partition& partition : *platform.mutable_partitions()) {
    for (auto* const accounts : {partition.mutable_allow_accounts(), partition.mutable_deny_accounts()}) {
      for (std::string& name : *accounts) name = pseudonyms.of(Pseudonyms::kAccount, name);
    }
  }
  if (platform.has_imported()) {
    auto& imported = *platform.mutable_imported();
    for (auto* const settings : {imported.mutable_unmodelled(), imported.mutable_unmodelled_in_partitions()}) {
      for (std::string& setting : *settings) anonymise_setting(setting, pseudonyms);
    }
  }
  for (config::Limit& limit : *platform.mutable_limits()) {
    anonymise_scope(limit, pseudonyms);
    for (std::string& user : *limit.mutable_except_users()) user = pseudonyms.of(Pseudonyms::kUser, user);
  }
  for (config::Hold& hold : *platform.mutable_holds()) {
    if (hold.has_user()) hold.set_user(pseudonyms.of(Pseudonyms::kUser, hold.user()));
  }
  for (config::Chain& chain : *platform.mutable_chains())
    chain.set_user(pseudonyms.of(Pseudonyms::kUser, chain.user()));
  for (config::Budget& budget : *platform.mutable_budgets()) anonymise_scope(budget, pseudonyms);
}

}  // namespace tercel
