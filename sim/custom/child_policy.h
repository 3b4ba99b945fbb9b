#pragma once

#include <tercel/policy.h>

#include "platforms/policy.h"

namespace tercel {

/// A policy that leaves each decision to the `command`, by policy_protocol.proto.
std::unique_ptr<policy::Policy> make_child_policy(const CustomSettings& settings);

}  // namespace tercel
