#include "base/output_file.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace tercel {

namespace fs = std::filesystem;

namespace {

/// A draft's name ends in this and its process, which means nothing on another machine that shares the folder.
const std::string& draft_mark() {
  static const std::string kMark = [] {
    utsname system{};
    uname(&system);
    return fmt::format(".tercel-draft-{}-", system.nodename);
  }();
  return kMark;
}

}  // namespace

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)),
      draft_(path_.parent_path() / fmt::format(".{}{}{}", path_.filename().string(), draft_mark(), getpid())) {
  if (fs::exists(path_) && !fs::is_regular_file(path_)) throw InputError(path_, "exists and is not an ordinary file");
  file_ = std::fopen(draft_.c_str(), "wb");
  if (file_ == nullptr) throw InputError(path_, fmt::format("cannot be written: {}", std::strerror(errno)));
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void OutputFile::fail() const { throw std::system_error(errno, std::generic_category(), path_.string()); }

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
}

void OutputFile::close() {
  if (file_ != nullptr && std::fclose(std::exchange(file_, nullptr)) != 0) fail();
}

void OutputFile::commit() {
  close();
  fs::rename(draft_, path_);
}

void refuse_to_replace(const fs::path& path, std::string_view mark) {
  if (!fs::is_regular_file(path) || fs::is_empty(path)) return;
  std::string opening(1000, '\0');
  std::ifstream(path, std::ios::binary).read(opening.data(), std::ssize(opening));
  if (opening.find(mark) == std::string::npos)
    throw InputError(path,
                     "is not a result of this command's, and would be replaced; move it, or choose another --out");
}

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw InputError(path_, "cannot be made a folder: " + error.message());
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    const size_t mark = name.rfind(draft_mark());
    const double writer =
        mark == std::string::npos ? 0 : to_number(name.substr(mark + draft_mark().size())).value_or(0);
    if (writer >= 1 && writer <= INT32_MAX && kill(static_cast<pid_t>(writer), 0) != 0 && errno == ESRCH)
      fs::remove(entry, error);
  }
}

void OutputFolder::commit() {
  for (OutputFile& file : files_) file.close();
  for (OutputFile& file : files_) file.commit();
}

}  // namespace tercel
