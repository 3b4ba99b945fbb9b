#pragma once

#include <tercel/policy.h>

namespace tercel {

/// The C++ policies of this program. Its `main` sets them, before any replay.
inline policy::Factories& custom_policies() {
  static policy::Factories policies;
  return policies;
}

inline std::vector<std::string> custom_policy_names() {
  std::vector<std::string> names;
  for (const auto& [name, factory] : custom_policies()) names.push_back(name);
  return names;
}

}  // namespace tercel
