#include "base/basis.h"

#include <google/protobuf/reflection.h>
#include <google/protobuf/text_format.h>

#include <array>
#include <cmath>

#include "base/citation.pb.h"
#include "base/config_file.h"

namespace tercel {
namespace {

using config::Citation;
using google::protobuf::Message;

std::vector<Citation> citations_of(const Message& message) {
  const auto* field = message.GetDescriptor()->FindFieldByName("cite");
  if (field == nullptr) return {};
  const auto citations = message.GetReflection()->GetRepeatedFieldRef<Citation>(message, field);
  std::vector<Citation> copies;
  for (const Citation& citation : citations) copies.push_back(citation);
  return copies;
}

/// Requires that the message's type has citations.
auto editable_citations_of(Message& message) {
  const auto* field = message.GetDescriptor()->FindFieldByName("cite");
  return message.GetReflection()->GetMutableRepeatedFieldRef<Citation>(&message, field);
}

std::string value_of(const Message& message, const std::string& name) {
  const auto* field = message.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr || field->is_repeated() || field->message_type() != nullptr) return {};
  std::string value;
  google::protobuf::TextFormat::PrintFieldValueToString(message, field, -1, &value);
  std::erase(value, '"');
  return value;
}

}  // namespace

std::string_view name_of(Basis basis) {
  constexpr std::array<std::string_view, 6> kNames{"measured", "datasheet", "derived", "vendor", "guidance", "assumed"};
  return kNames.at(static_cast<size_t>(basis));
}

Basis basis_of(const Message& message, std::initializer_list<std::string_view> fields) {
  Basis result = Basis::kMeasured;
  for (const std::string_view field : fields) {
    Basis basis = Basis::kDatasheet;
    for (const Citation& citation : citations_of(message)) {
      if (std::ranges::count(citation.of(), field) == 0) continue;
      basis = citation.basis() == Citation::LEARNED ? Basis::kDerived : static_cast<Basis>(citation.basis());
    }
    result = weakest(result, basis);
  }
  return result;
}

void cite(Message& message, std::string_view field, Basis basis, std::string_view source) {
  Citation citation;
  citation.add_of(std::string(field));
  citation.set_basis(static_cast<Citation::Basis>(basis));
  citation.set_source(std::string(source));
  editable_citations_of(message).Add(citation);
}

void cite_learned(Message& message, std::initializer_list<std::string_view> fields, std::string_view evidence) {
  Citation citation;
  for (const std::string_view field : fields) citation.add_of(std::string(field));
  citation.set_basis(Citation::LEARNED);
  citation.set_source(std::string(evidence));
  editable_citations_of(message).Add(citation);
}

bool is_learned(const Message& message, std::string_view field) {
  return std::ranges::any_of(citations_of(message), [&](const Citation& citation) {
    return citation.basis() == Citation::LEARNED && std::ranges::count(citation.of(), field) > 0;
  });
}

void withdraw_citation(Message& message, std::string_view field) {
  std::vector<Citation> citations = citations_of(message);
  if (citations.empty()) return;
  const auto kept = editable_citations_of(message);
  kept.Clear();
  for (Citation& citation : citations) {
    auto& covered = *citation.mutable_of();
    covered.erase(std::remove(covered.begin(), covered.end(), field), covered.end());
    if (!covered.empty()) kept.Add(citation);
  }
}

void assume(Message& message, const std::string& field, double value, std::string_view reason) {
  const auto* described = message.GetDescriptor()->FindFieldByName(field);
  const auto& reflection = *message.GetReflection();
  if (reflection.HasField(message, described)) return;
  if (described->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_DOUBLE) {
    reflection.SetDouble(&message, described, std::round(value * 1e6) / 1e6);
  } else {
    reflection.SetUInt32(&message, described, static_cast<uint32_t>(value));
  }
  cite(message, field, Basis::kAssumed, "default: " + std::string(reason));
}

std::vector<Assumption> assumptions_in(const Message& message, const FieldPath& path) {
  std::vector<Assumption> found;
  for_each_message(message, path, [&](const Message& part, const FieldPath& part_path) {
    for (const Citation& citation : citations_of(part)) {
      if (citation.basis() != Citation::ASSUMED) continue;
      for (const std::string& field : citation.of()) {
        found.push_back({(part_path / field).text(), value_of(part, field), citation.source()});
      }
    }
  });
  return found;
}

}  // namespace tercel
