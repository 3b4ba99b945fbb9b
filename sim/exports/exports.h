#pragma once

#include <functional>
#include <string_view>

#include "sim/exports/schedule.h"

namespace tercel {

using TextSink = std::function<void(std::string_view)>;

// docs/exports.md describes each.
void export_evalys(const Schedule& schedule, const TextSink& write);
void export_swf(const Schedule& schedule, const TextSink& write);
void export_sacct(const Schedule& schedule, const TextSink& write);
void export_perfetto(const Schedule& schedule, const TextSink& write);

}  // namespace tercel
