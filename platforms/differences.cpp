#include "platforms/differences.h"

#include <fmt/format.h>
#include <google/protobuf/text_format.h>

#include <set>

#include "base/config_file.h"
#include "base/text.h"
#include "base/units.h"
#include "platforms/build.h"
#include "platforms/platform.pb.h"
#include "platforms/slurm/import.h"

namespace tercel {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// They describe the description, or what is not modelled, and change no replay.
bool is_remark(const FieldDescriptor& field) {
  static const std::set<std::string> kRemarks{"cite", "description", "matches", "imported", "unmodelled"};
  return kRemarks.contains(field.name()) || (field.name() == "name" && field.containing_type()->name() == "Platform");
}

std::string value_text(const Message& message, const FieldDescriptor& field, int index) {
  const auto& reflection = *message.GetReflection();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING)
    return index < 0 ? reflection.GetString(message, &field) : reflection.GetRepeatedString(message, &field, index);
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &text);
  return text;
}

std::string values_text(const Message& message, const FieldDescriptor& field) {
  if (!field.is_repeated()) {
    // Without a default of its own, a number that is left out means that there is none, and not zero.
    const bool is_number = field.cpp_type() <= FieldDescriptor::CPPTYPE_FLOAT;
    const bool is_none = is_number && !field.has_default_value() && !message.GetReflection()->HasField(message, &field);
    return is_none ? "" : value_text(message, field, -1);
  }
  std::vector<std::string> values(message.GetReflection()->FieldSize(message, &field));
  for (int i = 0; i < std::ssize(values); ++i) values[i] = value_text(message, field, i);
  return fmt::format("{}", fmt::join(values, ", "));
}

bool mean_the_same(const FieldDescriptor& field, const std::string& one, const std::string& other) {
  if (one == other || field.cpp_type() != FieldDescriptor::CPPTYPE_STRING || one.empty() || other.empty())
    return one == other;
  try {
    return field.name().find("memory") != std::string::npos ? parse_mebibytes(one) == parse_mebibytes(other)
                                                            : parse_duration(one) == parse_duration(other);
  } catch (const InputError&) {
    return false;
  }
}

void drop_remarks(Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (is_remark(*field)) {
      reflection.ClearField(&message, field);
    } else if (field->message_type() != nullptr && !field->is_repeated()) {
      drop_remarks(*reflection.MutableMessage(&message, field));
    } else if (field->message_type() != nullptr) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i)
        drop_remarks(*reflection.MutableRepeatedMessage(&message, field, i));
    }
  }
}

/// What tells the elements of a list apart; empty if nothing but their places does.
std::string key_of(const Message& element) {
  for (const char* const name : {"name", "resource", "type"}) {
    const FieldDescriptor* field = element.GetDescriptor()->FindFieldByName(name);
    if (field != nullptr && element.GetReflection()->HasField(element, field)) return value_text(element, *field, -1);
  }
  return {};
}

std::string text_without_name(const Message& element) {
  const std::string text = to_one_line(element);
  const std::string name = "name: " + as_literal(element_name(element)) + " ";
  return text.starts_with(name) ? text.substr(name.size()) : text;
}

void add_differences(const Message& before, const Message& after, const FieldPath& path,
                     std::vector<Difference>& found);

/// Elements that are the same are paired first, and then those with the same key, in order.
void add_list_differences(const Message& before, const Message& after, const FieldDescriptor& field,
                          const FieldPath& path, std::vector<Difference>& found) {
  const auto& reflection = *before.GetReflection();
  const auto element = [&](const Message& owner, int index) -> const Message& {
    return reflection.GetRepeatedMessage(owner, &field, index);
  };
  std::multimap<std::string, int> unpaired;
  for (int i = 0; i < reflection.FieldSize(after, &field); ++i)
    unpaired.emplace(element(after, i).SerializeAsString(), i);
  std::vector<int> changed;
  for (int i = 0; i < reflection.FieldSize(before, &field); ++i) {
    const auto same = unpaired.find(element(before, i).SerializeAsString());
    if (same != unpaired.end()) {
      unpaired.erase(same);
    } else {
      changed.push_back(i);
    }
  }
  std::set<std::pair<std::string, int>> added;
  for (const auto& [bytes, index] : unpaired) added.emplace(key_of(element(after, index)), index);
  // A device comes and goes with the nodes that have it.
  const bool lists_its_own = field.name() != "devices";
  for (const int i : changed) {
    const std::string key = key_of(element(before, i));
    if (const auto other = added.lower_bound({key, 0}); other != added.end() && other->first == key) {
      add_differences(element(before, i), element(after, other->second), path.element(key, i), found);
      added.erase(other);
    } else if (lists_its_own) {
      found.push_back({path.element(key, i).text(), text_without_name(element(before, i)), ""});
    }
  }
  for (const auto& [key, index] : added) {
    if (lists_its_own) found.push_back({path.element(key, index).text(), "", text_without_name(element(after, index))});
  }
}

void add_differences(const Message& before, const Message& after, const FieldPath& path,
                     std::vector<Difference>& found) {
  const auto& reflection = *before.GetReflection();
  for (int i = 0; i < before.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor& field = *before.GetDescriptor()->field(i);
    const FieldPath at = path / field.name();
    if (field.message_type() == nullptr) {
      const std::string one = values_text(before, field);
      const std::string other = values_text(after, field);
      if (!mean_the_same(field, one, other)) found.push_back({at.text(), one, other});
    } else if (field.is_repeated()) {
      add_list_differences(before, after, field, at, found);
    } else if (reflection.HasField(before, &field) || reflection.HasField(after, &field)) {
      add_differences(reflection.GetMessage(before, &field), reflection.GetMessage(after, &field), at, found);
    }
  }
}

/// What is not modelled, by whose it is. The site's own is under the empty name.
using Unmodelled = std::map<std::string, std::set<std::string>>;

Unmodelled unmodelled_in(const config::Platform& description) {
  const std::vector<std::string> listed = build_platform(description, FieldPath("platform")).unmodelled;
  Unmodelled all{{"", {listed.begin(), listed.end()}}};
  // Nodes that are down are left out, which is just what draining them is meant to try.
  std::erase_if(all[""], [](const std::string& setting) {
    return setting.starts_with("any return of ") || setting.ends_with(", which has no usable nodes");
  });
  const auto add = [&](const std::string& owner, const auto& holder) {
    all[owner].insert(holder.unmodelled().begin(), holder.unmodelled().end());
  };
  for (const config::Qos& qos : description.qos()) add("qos." + qos.name(), qos);
  for (const config::Account& account : description.accounts()) {
    add("accounts." + account.name(), account);
    for (const config::Account::User& user : account.users())
      add("accounts." + account.name() + ".users." + user.name(), user);
  }
  // A manifest of release 0.1 does not say which partitions have the settings.
  if (description.imported().unmodelled_in_partitions().empty()) return all;
  for (const config::Partition& partition : description.partitions()) all["partitions." + partition.name()];
  for (const std::string& setting : description.imported().unmodelled_in_partitions()) {
    const size_t colon = setting.find(": ");
    all["partitions." + setting.substr(0, colon)].insert(setting.substr(std::min(colon + 2, setting.size())));
  }
  return all;
}

}  // namespace

std::vector<Difference> unmodelled_differences(const config::Platform& before, const config::Platform& after) {
  const Unmodelled others = unmodelled_in(after);
  std::vector<Difference> found;
  for (const auto& [owner, settings] : unmodelled_in(before)) {
    const auto other = others.find(owner);
    if (other == others.end()) continue;
    std::vector<std::string> removed;
    std::vector<std::string> added;
    std::ranges::set_difference(settings, other->second, std::back_inserter(removed));
    std::ranges::set_difference(other->second, settings, std::back_inserter(added));
    // No recorded job is affected by a QOS that its user could not have named.
    std::erase_if(added, [](const std::string& setting) { return setting.starts_with(kMayUseQos); });
    if (!removed.empty() || !added.empty())
      found.push_back(
          {owner, fmt::format("{}", fmt::join(removed, "; ")), fmt::format("{}", fmt::join(added, "; ")), false});
  }
  return found;
}

std::vector<Difference> differences_between(const config::Platform& before, const config::Platform& after) {
  std::vector<Difference> found = unmodelled_differences(before, after);
  std::array<config::Platform, 2> bare{before, after};
  for (config::Platform& platform : bare) drop_remarks(platform);
  add_differences(bare[0], bare[1], FieldPath(), found);
  return found;
}

}  // namespace tercel
