#include "base/parquet.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/child_process.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

/// Where to look first for a Python that has Arrow: the virtual environment that a wheel put Tercel in, or the one that
/// tools/build makes.
std::string python_folder() {
  return companion_path(std::filesystem::exists(companion_path("../pyvenv.cfg")) ? "." : "../arrow/bin");
}

class ParquetBytes : public ByteSource {
 public:
  explicit ParquetBytes(const std::string& path) {
    if (errors_) {
      const std::string command =
          fmt::format("PATH={}:\"$PATH\" {} {} </dev/null 2>/dev/fd/{}", shell_word(python_folder()),
                      shell_word(companion_path("tercel-parquet")), shell_word(path), fileno(errors_.get()));
      table_.reset(popen(command.c_str(), "re"));
    }
    if (!table_) throw std::system_error(errno, std::generic_category(), "cannot start tercel-parquet");
  }

  size_t read(std::span<char> into) override {
    if (!table_) return 0;
    const size_t count = std::fread(into.data(), 1, into.size(), table_.get());
    if (count == into.size()) return count;
    const int status = pclose(table_.release());
    if (status != 0) refuse(status);
    return count;
  }

 private:
  [[noreturn]] void refuse(int status) const {
    constexpr int kCommandNotFound = 127;
    std::string said(1000, '\0');
    said.resize(std::fread(said.data(), 1, said.size(), errors_.get()));
    // RHEL 8's own python3 is too old to parse the companion.
    const bool lacks_python = WEXITSTATUS(status) == kCommandNotFound || said.find("SyntaxError") != std::string::npos;
    throw InputError("cannot be read as Parquet: " + printable(trim(said)) +
                     (lacks_python ? "; it needs a `python3` of 3.10 or later on the PATH, with pyarrow" : ""));
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> errors_{std::tmpfile(), std::fclose};
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> table_{nullptr, pclose};
};

}  // namespace

bool holds_parquet(const std::string& folder) {
  constexpr int kDeepest = 5;
  std::error_code unreadable;
  for (std::filesystem::recursive_directory_iterator entry(folder, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    if (entry->path().extension() == ".parquet") return true;
    if (entry.depth() == kDeepest) entry.disable_recursion_pending();
  }
  return false;
}

std::unique_ptr<ByteSource> parquet_as_csv(const std::string& path) { return std::make_unique<ParquetBytes>(path); }

}  // namespace tercel
