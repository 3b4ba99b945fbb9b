#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/input_file.h"
#include "workloads/reading/job_builder.h"

namespace tercel {

// Each reader gives the builder the rows of `first`, which is the file's latest line, and of all the rest.

bool is_swf_job(std::string_view line);
/// `preamble` holds the lines before it.
void read_swf(InputFile& file, std::string_view first, std::span<const std::string> preamble, JobBuilder& builder);

bool is_pbs_record(std::string_view line);
void read_pbs(InputFile& file, std::string_view first, JobBuilder& builder);

/// Of a file's first bytes.
bool opens_json(std::string_view bytes);
/// `sacct --json` or a Batsim workload, in memory that grows with the jobs alone.
void read_json(InputFile& file, JobBuilder& builder);

}  // namespace tercel
