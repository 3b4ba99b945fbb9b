#pragma once

#include <string_view>

#include "platforms/slurm/conf_file.h"

namespace tercel::slurm {

/// Heads the setting that holds how far `sacctmgr show assoc tree` has indented a row's key.
inline constexpr std::string_view kIndent = "indent";

/// What sacctmgr has printed.
struct SacctmgrTable {
  /// Without their spaces.
  std::vector<std::string> headings;
  /// Each has the fields that have a value.
  std::vector<Settings> rows;
};

/// Reads `sacctmgr -P show WHAT`, which must have the column `key`. Bars, tabs, semicolons or commas may part it.
SacctmgrTable read_table(const std::string& path, std::string_view key, std::string_view what);

/// A file of `sacctmgr dump`. Both are empty if it is none.
struct Dump {
  SacctmgrTable associations;
  SacctmgrTable qos;
};
Dump read_dump(const std::string& path);

}  // namespace tercel::slurm
