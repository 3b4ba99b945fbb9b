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

/// Removes the hidden neighbours that processes which no longer run have left in a folder.
void remove_abandoned_drafts(const std::filesystem::path& folder);

/// Files that replace their predecessors together, or not at all.
class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path path);

  OutputFile& add(const std::string& name) { return files_.emplace_back(path_ / name); }
  void commit();

 private:
  std::filesystem::path path_;
  std::list<OutputFile> files_;
};

}  // namespace tercel
