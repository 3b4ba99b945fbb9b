#pragma once

#include <cstdio>
#include <filesystem>
#include <list>
#include <string>
#include <string_view>

namespace tercel {

/// A file that appears under its name only when committed. Until then it is a hidden neighbour,
/// which the destructor removes.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  /// Ends writing, and throws if any of it failed.
  void close();
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::FILE* file_ = nullptr;
};

/// Refuses a path at which there is a file that Tercel did not write: one without `mark` near its start.
void refuse_to_replace(const std::filesystem::path& path, std::string_view mark);

/// Files that replace their predecessors together, or not at all.
class OutputFolder {
 public:
  /// Makes the folder, and removes the drafts that killed processes left in it.
  explicit OutputFolder(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  OutputFile& add(const std::string& name) { return files_.emplace_back(path_ / name); }
  void commit();

 private:
  std::filesystem::path path_;
  std::list<OutputFile> files_;
};

}  // namespace tercel
