#include "base/config_file.h"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/strutil.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>
#include <set>

#include "base/citation.pb.h"
#include "base/text.h"

namespace tercel {
namespace {

namespace pb = google::protobuf;
using pb::FieldDescriptor;
using pb::Message;

std::vector<const FieldDescriptor*> fields_set_in(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

/// Calls `visit(child, its path, its index or -1)` for each message that `field` holds.
template <class Visit>
void for_each_child(const Message& message, const FieldDescriptor* field, const FieldPath& path, Visit visit) {
  if (field->message_type() == nullptr) return;
  const pb::Reflection& reflection = *message.GetReflection();
  if (!field->is_repeated()) return visit(reflection.GetMessage(message, field), path / field->name(), -1);
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    const Message& child = reflection.GetRepeatedMessage(message, field, i);
    visit(child, (path / field->name()).element(element_name(child), i), i);
  }
}

/// The values of the enumeration fields called `name`, in `type` and the types within it.
void collect_choices(const pb::Descriptor& type, std::string_view name, std::set<std::string>& choices) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (field.message_type() != nullptr) collect_choices(*field.message_type(), name, choices);
    if (field.enum_type() == nullptr || field.name() != name) continue;
    for (int j = 0; j < field.enum_type()->value_count(); ++j) choices.insert(field.enum_type()->value(j)->name());
  }
}

/// Protobuf's complaint, with a suggestion where it is about a name.
std::string reworded(const std::string& complaint, const pb::Descriptor& root) {
  const auto parts = split(complaint, '"');
  if (parts.size() >= 4 && complaint.starts_with("Message type")) {
    if (const auto* type = pb::DescriptorPool::generated_pool()->FindMessageTypeByName(std::string(parts[1]))) {
      return unknown_name("field", parts[3], field_names(*type));
    }
  }
  if (parts.size() >= 4 && complaint.starts_with("Unknown enumeration value")) {
    std::set<std::string> choices;
    collect_choices(root, parts[3], choices);
    return unknown_name(parts[3], parts[1], {choices.begin(), choices.end()});
  }
  if (complaint.starts_with("Interpreting non ascii"))
    return "a character here, such as a non-breaking space or a curly quote, must be typed again as a plain one";
  if (complaint.starts_with("Expected string")) return printable(complaint) + "; put the value in double quotes";
  return printable(complaint);
}

/// The JSON parser gives no line, but quotes the text around a fault of syntax on its second line.
std::string json_context(const std::string& complaint) {
  const auto lines = split(complaint, '\n');
  return lines.size() > 1 ? " Near " + in_quotes(trim(lines[1])) : "";
}

struct FirstError : pb::io::ErrorCollector {
  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
    if (!complaint.empty()) return;
    position = fmt::format("{}:{}", line + 1, column + 1);
    complaint = message;
  }
  std::string position;
  std::string complaint;
};

/// `tree` is null for JSON, whose parser keeps no positions.
void record_fields(const Message& message, const pb::TextFormat::ParseInfoTree* tree, const std::string& origin,
                   const FieldPath& path, Locations& locations) {
  const auto record = [&](const FieldPath& at, const FieldDescriptor* field, int index) {
    const auto position = tree != nullptr ? tree->GetLocation(field, index) : pb::TextFormat::ParseLocation();
    const bool has_line = position.line >= 0;
    locations.record(at, has_line ? fmt::format("{}:{}:{}", origin, position.line + 1, position.column + 1) : origin,
                     has_line);
  };
  for (const FieldDescriptor* field : fields_set_in(message)) {
    record(path / field->name(), field, field->is_repeated() ? 0 : -1);
    for_each_child(message, field, path, [&](const Message& child, const FieldPath& child_path, int index) {
      record(child_path, field, index);
      record_fields(child, tree != nullptr ? tree->GetTreeForNested(field, index) : nullptr, origin, child_path,
                    locations);
    });
  }
}

void check_numbers(const Message& message, const FieldDescriptor* field, const FieldPath& path) {
  if (field->cpp_type() != FieldDescriptor::CPPTYPE_DOUBLE) return;
  const pb::Reflection& reflection = *message.GetReflection();
  const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
  for (int i = 0; i < count; ++i) {
    const double value =
        field->is_repeated() ? reflection.GetRepeatedDouble(message, field, i) : reflection.GetDouble(message, field);
    if (!std::isfinite(value) || value < 0) {
      (path / field->name()).fail(fmt::format("{} is {}, but must be a number of 0 or more", field->name(), value));
    }
  }
}

void check_children(const Message& message, const FieldDescriptor* field, const FieldPath& path) {
  std::set<std::string> seen;
  for_each_child(message, field, path, [&](const Message& child, const FieldPath& child_path, int /*index*/) {
    const std::string name = element_name(child);
    if (!name.empty() && !seen.insert(name).second) {
      child_path.fail(fmt::format("two {} are called {}", field->name(), in_quotes(name)));
    }
    if (const auto* citation = dynamic_cast<const config::Citation*>(&child)) {
      for (const std::string& cited : citation->of()) {
        if (message.GetDescriptor()->FindFieldByName(cited) != nullptr) continue;
        child_path.fail(unknown_name("field", cited, field_names(*message.GetDescriptor())));
      }
    }
  });
}

}  // namespace

void Locations::record(const FieldPath& path, std::string where, bool has_line) {
  by_path_[path.text()] = {std::move(where), has_line};
}

void Locations::forget(const FieldPath& path) {
  std::erase_if(by_path_, [&](const auto& place) { return (place.first + ".").starts_with(path.text() + "."); });
}

Locations Locations::within(const FieldPath& path) const {
  Locations inner;
  for (const auto& [field, place] : by_path_) {
    if ((field + ".").starts_with(path.text() + "."))
      inner.by_path_[field.substr(std::min(field.size(), path.text().size() + 1))] = place;
  }
  return inner;
}

void Locations::overlay(const Locations& other) {
  for (const auto& [path, place] : other.by_path_) by_path_[path] = place;
}

std::string Locations::locate(const std::string& path) const {
  for (std::string prefix = path;;) {
    if (const auto found = by_path_.find(prefix); found != by_path_.end()) {
      return found->second.has_line ? found->second.where : found->second.where + ": " + path;
    }
    if (prefix.empty()) return path;
    const size_t dot = prefix.rfind('.');
    prefix.resize(dot == std::string::npos ? 0 : dot);
  }
}

Locations parse_config(const Document& document, Message& message, const FieldPath& path) {
  Locations locations;
  locations.record(path, document.origin, false);
  if (trim(document.text).starts_with('{')) {
    const auto status = pb::util::JsonStringToMessage(document.text, &message);
    if (!status.ok())
      throw InputError(document.origin, printable(trim(split(status.message().ToString(), '\n')[0])) +
                                            json_context(status.message().ToString()));
    record_fields(message, nullptr, document.origin, path, locations);
  } else {
    FirstError error;
    pb::TextFormat::ParseInfoTree tree;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.WriteLocationsTo(&tree);
    if (!parser.ParseFromString(document.text, &message)) {
      throw InputError(document.origin + ":" + error.position, reworded(error.complaint, *message.GetDescriptor()));
    }
    record_fields(message, &tree, document.origin, path, locations);
  }
  locations.explain([&] { check_config(message, path); });
  return locations;
}

void check_config(const Message& message, const FieldPath& path) {
  for_each_message(message, path, [](const Message& part, const FieldPath& part_path) {
    for (const FieldDescriptor* field : fields_set_in(part)) {
      check_numbers(part, field, part_path);
      check_children(part, field, part_path);
    }
  });
}

void for_each_message(const Message& message, const FieldPath& path,
                      const std::function<void(const Message&, const FieldPath&)>& visit) {
  visit(message, path);
  for (const FieldDescriptor* field : fields_set_in(message)) {
    for_each_child(message, field, path, [&](const Message& child, const FieldPath& child_path, int /*index*/) {
      for_each_message(child, child_path, visit);
    });
  }
}

std::vector<std::string> field_names(const pb::Descriptor& type) {
  std::vector<std::string> names;
  names.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names.push_back(type.field(i)->name());
  return names;
}

std::string element_name(const Message& message) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName("name");
  return field != nullptr ? message.GetReflection()->GetString(message, field) : std::string();
}

std::string as_literal(const std::string& text) { return "\"" + pb::strings::Utf8SafeCEscape(text) + "\""; }

static std::string printed(const Message& message, bool is_one_line) {
  pb::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  printer.SetSingleLineMode(is_one_line);
  std::string text;
  printer.PrintToString(message, &text);
  return text;
}

std::string to_text(const Message& message) { return printed(message, false); }
std::string to_one_line(const Message& message) { return std::string(trim(printed(message, true))); }

std::string to_json(const Message& message) {
  pb::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto status = pb::util::MessageToJsonString(message, &text, options);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return text;
}

}  // namespace tercel
