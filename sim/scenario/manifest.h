#pragma once

#include <string>
#include <string_view>

#include "base/embedded.h"

namespace tercel {

namespace config {
class Scenario;
}
struct LoadedScenario;

std::string_view version();

std::string manifest_json(const config::Scenario& scenario, const std::string& trace_hash,
                          const std::string& telemetry_hash);
bool is_manifest(const Document& document);
void read_manifest(const Document& document, LoadedScenario& loaded);

}  // namespace tercel
