#include "sim/studies/store.h"

#include <fstream>

#include "base/input_file.h"
#include "base/output_file.h"
#include "base/text.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

const char* const kIdentity = "replays/study";

void write_whole(const fs::path& path, const std::string& bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void refuse_others_files(const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_directory(folder)) throw InputError(folder, "exists and is not a folder");
  for (const char* const name : {"results.csv", "accounts.csv", "groups.csv", "designs.csv", "summary.json",
                                 "manifest.json", "report.html", "billing.conf", "winner.textproto", "accounts"}) {
    if (fs::exists(folder / name))
      throw InputError(folder / name, "is not this study's, and would be replaced; choose another --out");
  }
}

}  // namespace

bool holds_a_study(const fs::path& folder) { return fs::is_regular_file(folder / kIdentity); }

RowStore::RowStore(const fs::path& folder, const std::string& identity) : replays_(folder / "replays") {
  // A study that finished no replay has no claim on its folder.
  if (!holds_a_study(folder) || std::next(fs::directory_iterator(replays_)) == fs::directory_iterator()) {
    refuse_others_files(folder);
    const OutputFolder made(replays_);
    write_whole(folder / kIdentity, identity + "\n");
  }
  if (trim(read_small_file(folder / kIdentity)) != identity) {
    throw InputError(folder,
                     "holds a different study: its file, flags, seed, inputs or version of Tercel differ. "
                     "Choose another --out, or remove it");
  }
  const OutputFolder tidied(replays_);
}

std::optional<StudyRow> RowStore::find(const std::string& key) const {
  StudyRow row;
  if (replays_.empty()) {
    if (const auto kept = kept_.find(key); kept != kept_.end()) row.ParseFromString(kept->second);
  } else if (std::ifstream file(replays_ / key, std::ios::binary); !row.ParseFromIstream(&file)) {
    return std::nullopt;
  }
  return row.is_whole() ? std::optional(std::move(row)) : std::nullopt;
}

std::optional<std::string> RowStore::find_failure(const std::string& key) const {
  std::ifstream file(replays_ / (key + ".failed"));
  std::string why;
  return std::getline(file, why, '\0') ? std::optional(why) : std::nullopt;
}

void RowStore::put(const std::string& key, const std::string& bytes) {
  if (replays_.empty()) {
    kept_[key] = bytes;
  } else {
    write_whole(replays_ / key, bytes);
  }
}

}  // namespace tercel
