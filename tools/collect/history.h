#pragma once

#include <ctime>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/pseudonyms.h"

namespace tercel {

/// Part of one calendar month.
struct Stretch {
  std::time_t from = 0;
  std::time_t to = 0;
};

/// Midnight on the first of the month that is `months` after the one of `time`, by the local clock.
std::time_t start_of_month(std::time_t time, int months);

/// The dumps of `sacct` in a collected folder. Each is named after the stretch that it covers, and is never rewritten,
/// so that jobs which the database has since purged are kept.
class SavedHistory {
 public:
  /// `pseudonyms` is null unless names are to be replaced.
  SavedHistory(std::filesystem::path folder, const Pseudonyms* pseudonyms);

  /// What it lacks up to `now`, in an order that leaves no hole if the fetching is stopped. Without `from`, it goes
  /// back a year the first time, and no further afterwards.
  [[nodiscard]] std::vector<Stretch> missing(std::optional<std::time_t> from, std::time_t now) const;
  /// Saves the rows of that stretch which it does not have, and returns how many. Throws CommandError.
  size_t fetch(const Stretch& stretch);

 private:
  [[nodiscard]] std::filesystem::path path_of(const Stretch& stretch) const;

  std::filesystem::path folder_;
  const Pseudonyms* pseudonyms_;
  /// In order of time.
  std::vector<Stretch> saved_;
};

}  // namespace tercel
