#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "sim/studies/row.h"

namespace tercel {

/// The finished replays of one study: a file for each in `replays/` of its folder, or in memory if it has none.
class RowStore {
 public:
  RowStore() = default;
  /// Refuses a folder that holds other results, or files that these would replace. `identity` names the study.
  RowStore(const std::filesystem::path& folder, const std::string& identity);

  /// None if it is missing, or was cut short.
  [[nodiscard]] std::optional<StudyRow> find(const std::string& key) const;
  void put(const std::string& key, const std::string& bytes);

 private:
  std::filesystem::path replays_;
  std::map<std::string, std::string> kept_;
};

bool holds_a_study(const std::filesystem::path& folder);

}  // namespace tercel
