#pragma once

#include "base/error.h"
#include "platforms/platform.h"

namespace tercel {

namespace config {
class Device;
class Platform;
}  // namespace config

/// These validate a description that has been completed, and throw FieldError.
Platform build_platform(const config::Platform& description, const FieldPath& path);
Device build_device(const config::Device& description, const FieldPath& path);

/// The steps of `build_platform`, in order.
void build_nodes(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_policy(const config::Platform& description, const FieldPath& path, Platform& platform);

}  // namespace tercel
