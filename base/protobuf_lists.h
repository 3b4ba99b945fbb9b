#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"

namespace tercel {

// For repeated fields of messages.

/// Null if none has that name.
template <class List>
auto find_element(List& list, std::string_view name) -> decltype(&*list.begin()) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const auto& element) { return element.name() == name; });
  return found == list.end() ? nullptr : &*found;
}

/// A missing name is an InputError that suggests others.
template <class List>
auto& element_named(List& list, std::string_view name, std::string_view what) {
  if (auto* element = find_element(list, name)) return *element;
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const auto& element : list) names.push_back(element.name());
  throw InputError(unknown_name(what, name, names));
}

/// Returns how many it erased. The predicate sees each element once, and may change it.
template <class List, class Predicate>
int erase_where(List& list, Predicate holds) {
  int kept = 0;
  for (int i = 0; i < list.size(); ++i) {
    if (!holds(*list.Mutable(i))) list.SwapElements(kept++, i);
  }
  const int erased = list.size() - kept;
  list.DeleteSubrange(kept, erased);
  return erased;
}

template <class List>
bool lists(const List& list, std::string_view name) {
  return std::find(list.begin(), list.end(), name) != list.end();
}

}  // namespace tercel
