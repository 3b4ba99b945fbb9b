#pragma once

#include <dirent.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sim/scenario/manifest.pb.h"
#include "sim/studies/row.h"

namespace tercel {

/// The finished replays of one study: a file for each in `replays/` of its folder, or in memory if it has none.
class RowStore {
 public:
  RowStore() = default;
  /// Refuses a folder of a later format, one that holds other results, or files that these would replace.
  RowStore(const std::filesystem::path& folder, const config::Manifest& manifest);

  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore() = default;

  /// The version of Tercel that made the replays, if it is not this one.
  [[nodiscard]] const std::optional<std::string>& other_version() const { return other_version_; }

  /// None if it is missing, or was cut short.
  [[nodiscard]] std::optional<StudyRow> find(const std::string& key) const;
  void put(const std::string& key, const std::string& bytes);

  /// Processes that share a study tell each other of failed replays through these. They require a folder.
  [[nodiscard]] std::optional<std::string> find_failure(const std::string& key) const;
  void put_failure(const std::string& key, const std::string& why) { put(key + ".failed", why); }
  void forget_failure(const std::string& key) { std::filesystem::remove(replays_ / (key + ".failed")); }

 private:
  std::filesystem::path replays_;
  /// Every process that is running the study holds a shared lock on that folder.
  std::unique_ptr<DIR, int (*)(DIR*)> lock_{nullptr, closedir};
  std::map<std::string, std::string> kept_;
  std::optional<std::string> other_version_;
};

bool holds_a_study(const std::filesystem::path& folder);
/// Whether the folder has its results, and a stored replay for each row of them.
bool holds_a_finished_study(const std::filesystem::path& folder);
bool made_by_other_version(const std::filesystem::path& folder);
/// That was release 0.1, whose users did not adapt and whose weights were for whole nodes.
bool made_by_first_release(const std::filesystem::path& folder);

/// A file name for `text`, without an extension, that is safe on any file system and that no other text has.
std::string file_name_for(const std::string& text);

}  // namespace tercel
