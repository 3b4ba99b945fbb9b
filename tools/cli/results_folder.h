#pragma once

#include <filesystem>

namespace tercel {

struct LoadedScenario;

enum class Results { kBill, kReplay, kBacktest };

/// Refuses a folder in which these results would replace a file that is not Tercel's, or leave a stale one.
void check_out_folder(const std::filesystem::path& out, Results results);

void warn_of_other_version(const LoadedScenario& scenario);

}  // namespace tercel
