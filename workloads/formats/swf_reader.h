#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/input_file.h"
#include "workloads/reading/job_builder.h"

namespace tercel {

bool is_swf_job(std::string_view line);
/// `first` is the file's latest line, and `preamble` holds those before it.
void read_swf(InputFile& file, std::string_view first, std::span<const std::string> preamble, JobBuilder& builder);

}  // namespace tercel
