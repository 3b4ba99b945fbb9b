#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/input_file.h"

namespace tercel {

/// Reads JSON documents, one after another, and holds one job at a time. Jobs are the elements of `jobs` or of a list
/// that is the whole document; each comes without its `steps`, and with the line on which it opens. `on_rest` gets what
/// is left of each document.
void stream_json_jobs(InputFile& file, const std::function<void(const nlohmann::json&, size_t line)>& on_job,
                      const std::function<void(const nlohmann::json&, size_t line)>& on_rest);

}  // namespace tercel
