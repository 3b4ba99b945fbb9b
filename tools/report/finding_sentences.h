#pragma once

#include <string_view>

#include "base/finding.h"

namespace tercel {

/// In `text`, braces stand for a finding's figures and names:
///
///   {0} {0 %} {0 +%} {0 time} {0 $} {0 kW}   its first figure, in one of these styles
///   {0 job}                                  that many of a noun
///   {0 this|that}                            the phrase at that index; {0 rule} is a rule for unknown work
///   {a} {B}                                  its first name, and its second in quotes
///   {list} {some} {rest}                     all its names; the first few in quotes; the same without the first
struct Sentence {
  /// Scripts rely on it, so it never changes.
  std::string_view key;
  std::string_view text;
};

Sentence sentence_for(Finding::Code code);

}  // namespace tercel
