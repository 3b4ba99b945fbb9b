#include "base/input_file.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr std::streamsize kChunk = 1 << 16;
constexpr int kGzipFirstByte = 0x1f;

}  // namespace

struct InputFile::Source {
  std::ifstream file;
  boost::iostreams::filtering_istream stream;
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash{XXH3_createState(), XXH3_freeState};
};

InputFile::InputFile(const std::string& path)
    : source_(std::make_unique<Source>()), name_(path == "-" ? "standard input" : path) {
  if (path != "-") {
    source_->file.open(path, std::ios::binary);
    if (!source_->file) throw InputError(name_, fmt::format("cannot be read: {}", std::strerror(errno)));
    if (std::filesystem::is_directory(path)) throw InputError(name_, "is a folder, not a file");
  }
  std::istream& raw = path == "-" ? std::cin : source_->file;
  if (raw.peek() == kGzipFirstByte) {
    source_->stream.push(boost::iostreams::gzip_decompressor(boost::iostreams::gzip::default_window_bits, kChunk),
                         kChunk);
  }
  source_->stream.push(raw, kChunk);
  XXH3_128bits_reset(source_->hash.get());
}

InputFile::InputFile(std::string name, std::string_view text)
    : source_(std::make_unique<Source>()), name_(std::move(name)) {
  source_->stream.push(boost::iostreams::array_source(text.data(), text.size()));
  XXH3_128bits_reset(source_->hash.get());
}

InputFile::~InputFile() = default;

bool InputFile::refill() {
  buffer_.erase(0, position_);
  position_ = 0;
  const size_t kept = buffer_.size();
  if (kept > kLongestLine)
    throw InputError(fmt::format("{}:{}", name_, line_number_ + 1), "the line is over 1 MiB long");
  buffer_.resize(kept + kChunk);
  source_->stream.read(&buffer_[kept], kChunk);
  if (source_->stream.bad()) throw InputError(name_, "the file is damaged or cut short");
  const auto count = static_cast<size_t>(source_->stream.gcount());
  buffer_.resize(kept + count);
  if (buffer_.find('\0', kept) != std::string::npos) {
    throw InputError(name_, "is in a format that Tercel does not read; it needs UTF-8 text, plain or gzipped");
  }
  XXH3_128bits_update(source_->hash.get(), &buffer_[kept], count);
  return count > 0;
}

std::optional<std::string_view> InputFile::next_line() {
  size_t end = 0;
  while ((end = buffer_.find('\n', position_)) == std::string::npos) {
    if (refill()) continue;
    if (buffer_.empty()) return std::nullopt;
    buffer_ += '\n';
  }
  std::string_view line = std::string_view(buffer_).substr(position_, end - position_);
  position_ = end + 1;
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (++line_number_ > 1) return line;
  if (line.find('\r') != std::string_view::npos)
    throw InputError(where(), "lines end in a bare CR; save the file with LF or CRLF");
  return without_byte_order_mark(line);
}

std::string InputFile::where() const { return fmt::format("{}:{}", name_, line_number_); }

std::string InputFile::hash() const {
  const XXH128_hash_t digest = XXH3_128bits_digest(source_->hash.get());
  return fmt::format("xxh128:{:016x}{:016x}", digest.high64, digest.low64);
}

std::string read_small_file(const std::string& path) {
  constexpr size_t kLargest = 16 << 20;
  InputFile file(path);
  std::string text;
  while (const auto line = file.next_line()) {
    text.append(*line).push_back('\n');
    if (text.size() > kLargest) throw InputError(path, "is over 16 MiB, too large for a configuration");
  }
  if (trim(text).empty()) throw InputError(path, "the file is empty");
  return text;
}

}  // namespace tercel
