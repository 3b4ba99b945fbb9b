#include "base/time_zone.h"

#include <cctz/time_zone.h>

#include "base/child_process.h"
#include "base/error.h"
#include "base/text.h"
#include "base/timestamp.h"

namespace tercel {

TimeZone::TimeZone(const std::string& name) : name_(name), zone_(std::make_shared<cctz::time_zone>()) {
  // The library would also open a path, or this machine's own zone.
  const bool is_name = !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && name.find('.') == std::string::npos;
  // The archive brings zone files, for a machine that has none.
  if (!is_name || !(cctz::load_time_zone(name, zone_.get()) ||
                    cctz::load_time_zone(companion_path("../share/tercel/zoneinfo/" + name), zone_.get())))
    throw InputError("unknown time zone " + in_quotes(name) + "; name one such as America/Denver or Europe/Oslo");
}

Duration TimeZone::local_of(Duration utc) const {
  const std::chrono::sys_seconds instant(std::chrono::floor<std::chrono::seconds>(utc));
  return utc + std::chrono::seconds(zone_->lookup(instant).offset);
}

std::array<Duration, 2> TimeZone::instants_of(Duration local) const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(local);
  const auto found = zone_->lookup(cctz::civil_second() + whole.count());
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    throw InputError("clocks in " + name_ + " skipped " + format_date(std::chrono::sys_time<Duration>(local)) +
                     "; is that the trace's zone?");
  }
  return {found.pre.time_since_epoch() + (local - whole), found.post.time_since_epoch() + (local - whole)};
}

}  // namespace tercel
