#include "tools/report/site_text.h"

#include <fmt/core.h>

#include "base/config_file.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr size_t kLongestLine = 118;

/// In the file's order. A part without a comment goes with the one before.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kSiteParts{{
    {"node_types",
     "The nodes. Their sizes are the most that jobs held. Name each type's real `cpu` before you ask about "
     "energy or other hardware; `tercel list devices` has the catalogue."},
    {"partitions", "The partitions, with the nodes that their jobs ran on."},
    {"qos", "The qualities of service that jobs named. Their priorities, limits and usage factors are not learned."},
    {"tariff", "The billing weights, solved from what each job was billed."},
    {"limits", "Caps on what one user may have running."},
    {"scheduler",
     "The scheduler, its priority, and the nodes' time that is lost. These are fitted to the waits, and need "
     "not be the site's real settings."},
    {"priority", ""},
    {"friction", ""},
    {"learned",
     "Other settings that fit the log about as well, on which studies draw, and the error on the jobs that were "
     "kept back."},
    {"outages", "Times in which nodes started no job. They lie in the past, so a replay of later jobs has none."},
    {"reservations", "Outages that the scheduler foresaw, and emptied the nodes for."},
    {"holds",
     "Jobs that waited although there was room, as under holds and dependencies that the log does not record."},
    {"chains", "Users whose jobs waited for each other."},
    {"devices", "The hardware that the nodes name. An `unknown-` device is a stand-in, whose figures are assumed."},
    {"imported", "What Slurm's rules need to know of the site."},
    {"fabric", ""},
}};

std::string as_comment(std::string_view text) {
  std::string lines;
  size_t length = kLongestLine;
  for (const std::string_view word : words_of(text)) {
    const bool is_full = length + 1 + word.size() > kLongestLine;
    lines += fmt::format("{} {}", is_full ? "\n#" : "", word);
    length = (is_full ? 1 : length) + 1 + word.size();
  }
  return lines;
}

/// On one line if it is short or has no parts, and otherwise with a line for each of its own.
std::string block_of(const std::string& name, const google::protobuf::Message& message,
                     const std::string& indent = {}) {
  const std::string line = to_one_line(message);
  const auto& reflection = *message.GetReflection();
  if (indent.size() + name.size() + line.size() + 5 <= kLongestLine || line.find(" { ") == std::string::npos)
    return fmt::format("{}{} {{ {} }}\n", indent, name, line);
  const std::unique_ptr<google::protobuf::Message> plain(message.New());
  plain->CopyFrom(message);
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  std::string parts;
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    for (int i = 0; i < (field->is_repeated() ? reflection.FieldSize(message, field) : 1); ++i) {
      parts += block_of(field->name(),
                        field->is_repeated() ? reflection.GetRepeatedMessage(message, field, i)
                                             : reflection.GetMessage(message, field),
                        indent + "  ");
    }
    reflection.ClearField(plain.get(), field);
  }
  const std::string own = to_one_line(*plain);
  return fmt::format("{0}{1} {{\n{2}{3}{0}}}\n", indent, name, own.empty() ? "" : indent + "  " + own + "\n", parts);
}

}  // namespace

std::string site_text(config::Platform site, const std::vector<std::string>& remarks) {
  const auto& reflection = *config::Platform::GetReflection();
  std::string parts;
  for (const auto& [name, comment] : kSiteParts) {
    const auto* field = config::Platform::descriptor()->FindFieldByName(std::string(name));
    const int count = field->is_repeated()               ? reflection.FieldSize(site, field)
                      : reflection.HasField(site, field) ? 1
                                                         : 0;
    if (count > 0 && !comment.empty()) parts += as_comment(comment) + "\n";
    auto& citations = *site.mutable_cite();
    if (const auto its =
            std::ranges::find(citations, name, [](const config::Citation& one) { return std::string_view(one.of(0)); });
        its != citations.end()) {
      parts += block_of("cite", *its);
      citations.erase(its);
    }
    for (int i = 0; i < count; ++i)
      parts += block_of(field->name(), field->is_repeated() ? reflection.GetRepeatedMessage(site, field, i)
                                                            : reflection.GetMessage(site, field));
    reflection.ClearField(&site, field);
  }
  std::string text(kLearnedSiteMark);
  text += as_comment("Each learned figure has a `cite` with its evidence. Correct any that you know better.");
  for (const std::string& remark : remarks) text += "\n#" + as_comment(printable(remark));
  return text + "\n\n" + to_text(site) + parts;
}

}  // namespace tercel
