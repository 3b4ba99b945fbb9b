#pragma once

#include <nlohmann/json.hpp>

#include "base/finding.h"

namespace tercel {

/// NaN is written as null.
using Json = nlohmann::ordered_json;

/// Each with its `code`, `severity` and `text`; stops first, and notes last.
Json json_of(const Findings& findings);
/// A command's whole answer, with its `findings` added.
std::string json_text(Json answer, const Findings& findings = {});

}  // namespace tercel
