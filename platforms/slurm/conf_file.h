#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace tercel::slurm {

struct Setting {
  /// As written.
  std::string key;
  std::string value;
  /// `FILE:LINE`
  std::string where;

  /// `parse(value)`, with any InputError blamed on this setting.
  template <class Parse>
  auto read(Parse parse) const {
    try {
      return parse(value);
    } catch (const InputError& error) {
      throw InputError(where, key + ": " + error.what());
    }
  }
  [[nodiscard]] std::string text() const { return value.empty() ? key : key + "=" + value; }
};

/// Settings by key, in any letter case. Each is taken as it is used, so that those left over can be listed.
class Settings {
 public:
  /// It replaces any of the same key.
  void set(Setting setting);
  void set_all(const Settings& others);

  std::optional<Setting> take(std::string_view key);
  std::string take_text(std::string_view key) { return take(key).value_or(Setting()).value; }
  /// A list such as `a,b=2`, whose parts become settings.
  Settings take_list(std::string_view key);

  [[nodiscard]] const std::vector<Setting>& rest() const { return settings_; }
  /// The first one's key in lower case, which says what a line describes. Requires one.
  [[nodiscard]] std::string subject() const;

 private:
  std::vector<Setting> settings_;
};

/// Each line that has settings, with `Include` followed.
std::vector<Settings> read_conf(const std::string& path);

/// Of the lines whose subject is `key`, those that name something, each with the `DEFAULT` lines before it laid under.
std::vector<Settings> lines_about(std::string_view key, const std::vector<Settings>& lines);

}  // namespace tercel::slurm
