#pragma once

#include "base/pseudonyms.h"

namespace tercel {

namespace config {
class Platform;
}  // namespace config

/// Replaces the names of users and accounts, so that they match those of a trace that has the same pseudonyms.
void anonymise(config::Platform& platform, const Pseudonyms& pseudonyms);

/// One such as `AllowGroups=smithlab,jones`. A group is often named as an account is, so it gets that pseudonym.
void anonymise_setting(std::string& setting, const Pseudonyms& pseudonyms);

}  // namespace tercel
