#include "platforms/accounts.h"

namespace tercel {

AssociationId Associations::add(const Association& association) {
  const auto [entry, is_new] = ids_.try_emplace({association.account, association.user}, all_.size());
  if (is_new) all_.push_back(association);
  return entry->second;
}

AssociationId Associations::account(const std::string& name, AssociationId parent) {
  return add({name, std::nullopt, parent});
}

AssociationId Associations::user(const std::string& name, AssociationId account) {
  const AssociationId id = add({all_[account].account, name, account});
  if (!name.empty()) first_of_user_.try_emplace(name, id);
  return id;
}

AssociationId Associations::of_job(const std::string& user_name, const std::string& account_name) {
  if (!account_name.empty()) return user(user_name, account(account_name));
  const auto first = first_of_user_.find(user_name);
  return first != first_of_user_.end() ? first->second : user(user_name, 0);
}

bool Associations::is_within(AssociationId id, const std::string& account_name) const {
  while (id != 0 && all_[id].account != account_name) id = all_[id].parent;
  return all_[id].account == account_name;
}

}  // namespace tercel
