#pragma once

#include <string>

#include "platforms/platform.pb.h"

namespace tercel {

/// Why a completed node type's chassis cannot take its accelerators; empty if it can.
std::string misfit_of(const config::NodeType& type, const config::Platform& platform);

/// Bytes a second each way; infinite if it does not say.
double slot_rate_of(const config::NodeType& type);

}  // namespace tercel
