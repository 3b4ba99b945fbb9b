#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace google::protobuf {
class Message;
}

namespace tercel {

/// How well a figure is known, from strongest to weakest. The values are those of `Citation.Basis`.
enum class Basis { kMeasured, kDatasheet, kDerived, kVendor, kGuidance, kAssumed };

constexpr Basis weakest(Basis a, Basis b) { return std::max(a, b); }
std::string_view name_of(Basis basis);

/// The weakest basis that `message` cites for any of these fields. A figure that the user gave
/// without a citation counts as a datasheet figure.
Basis basis_of(const google::protobuf::Message& message, std::initializer_list<std::string_view> fields);

/// Records in `message` where one of its fields came from.
void cite(google::protobuf::Message& message, std::string_view field, Basis basis, std::string_view source);
/// The same for figures that were read from a log, or fitted to it.
void cite_learned(google::protobuf::Message& message, std::initializer_list<std::string_view> fields,
                  std::string_view evidence);
bool is_learned(const google::protobuf::Message& message, std::string_view field);
void withdraw_citation(google::protobuf::Message& message, std::string_view field);

/// Sets a numeric field that was left out, and cites it as assumed.
void assume(google::protobuf::Message& message, const std::string& field, double value, std::string_view reason);

/// A figure that rests on no source.
struct Assumption {
  std::string field;
  std::string value;
  std::string reason;
};

/// Every field, at any depth, that is cited as assumed.
std::vector<Assumption> assumptions_in(const google::protobuf::Message& message, const FieldPath& path);

}  // namespace tercel
