#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/trace.h"

namespace tercel {

// Readers of one value of a trace. Each throws InputError.

/// A number of 0 or more.
double parse_amount(std::string_view text);
uint32_t parse_count(std::string_view text);
/// Zero for none, which logs also write as something absurd.
Duration parse_limit(std::string_view text);
bool parse_flag(std::string_view text);

/// Whether a MIG profile is a share of a GPU, or as in Slurm a device of its own.
enum class Slices { kAsShares, kAsDevices };
/// Slurm's GRES: `fpga:1,gpu:h100-sxm:2`. The count is 1 if left out.
std::vector<AcceleratorAsk> parse_gres(std::string_view text, Slices slices);
/// `matlab:2` becomes `license/matlab=2`.
std::string parse_licences(std::string_view text);

}  // namespace tercel
