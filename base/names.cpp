#include "base/names.h"

namespace tercel {

NameId Names::intern(std::string_view text) {
  if (text.empty()) return kNoName;
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const auto id = static_cast<NameId>(texts_.size());
  ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

}  // namespace tercel
