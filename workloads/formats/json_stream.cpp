#include "workloads/formats/json_stream.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr int kDeepestJson = 100;
constexpr size_t kLongestJsonValue = 16 << 20;

/// A file's bytes, which seem to end after each document.
struct JsonBytes {
  bool is_at_end() {
    if (chunk.empty()) chunk = file.next_bytes(1 << 15);
    return chunk.empty() || is_paused;
  }
  void advance() {
    if (chunk[0] == '\n') ++line;
    if (++since_event > kLongestJsonValue) throw InputError(where(), "a value is over 16 MiB long");
    chunk.remove_prefix(1);
  }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file.name(), line); }

  InputFile& file;
  std::string_view chunk;
  size_t line = 1;
  size_t since_event = 0;
  bool is_paused = false;
};

struct JsonIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return bytes->chunk[0]; }
  JsonIterator& operator++() {
    bytes->advance();
    return *this;
  }
  bool operator==(const JsonIterator& /*end*/) const { return bytes->is_at_end(); }

  JsonBytes* bytes;
};

}  // namespace

void stream_json_jobs(InputFile& file, const std::function<void(const nlohmann::json&, size_t line)>& on_job,
                      const std::function<void(const nlohmann::json&, size_t line)>& on_rest) {
  using Event = nlohmann::json::parse_event_t;
  JsonBytes bytes{.file = file, .line = file.line_number() + 1};
  int job_depth = 0;
  size_t job_line = 0;
  const auto keeps = [&](int depth, Event event, const nlohmann::json& value) {
    bytes.since_event = 0;
    if (depth > kDeepestJson) throw InputError(bytes.where(), "the JSON is nested more than 100 deep");
    if (depth == 0) {
      job_depth = event == Event::array_start ? 1 : -1;
      bytes.is_paused = event == Event::object_end || event == Event::array_end;
    }
    if (event == Event::key) {
      const auto& key = value.get_ref<const std::string&>();
      if (depth == 1) job_depth = key == "jobs" ? 2 : -1;
      return key != "steps" || depth > 3;
    }
    if (depth == job_depth && event == Event::object_start) job_line = bytes.line;
    if (depth != job_depth || event != Event::object_end) return true;
    on_job(value, job_line);
    return false;
  };
  while (true) {
    bytes.is_paused = false;
    while (!bytes.is_at_end() && trim(bytes.chunk.substr(0, 1)).empty()) bytes.advance();
    if (bytes.is_at_end()) return;
    const size_t first_line = bytes.line;
    try {
      on_rest(nlohmann::json::parse(JsonIterator{&bytes}, JsonIterator{&bytes}, keeps), first_line);
    } catch (const nlohmann::json::exception& error) {
      const std::string_view complaint = error.what();
      throw InputError(bytes.where(),
                       bytes.is_at_end() && !bytes.is_paused && complaint.find("unexpected '") == complaint.npos
                           ? "the JSON is cut short"
                           : "the JSON cannot be read: " + printable(complaint.substr(complaint.find(']') + 2, 200)));
    }
  }
}

}  // namespace tercel
