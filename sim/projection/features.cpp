#include "sim/projection/features.h"

#include "base/text.h"

namespace tercel {
namespace {

/// The value so far within one pair of brackets, and what joins the next term to it.
struct Level {
  bool holds = true;
  bool is_choice = false;
  /// Counts of nodes with different features are joined by `&`.
  bool is_of_counts = false;
  bool is_empty = true;

  void join(bool term) {
    holds = is_empty ? term : is_choice || is_of_counts ? holds || term : holds && term;
    is_empty = false;
  }
};

template <class Has>
bool evaluate(std::string_view rest, Has has) {
  std::vector<Level> levels{
      {.is_of_counts = std::ranges::count(rest, '*') > 1 && rest.find('[') == std::string_view::npos}};
  while (!rest.empty()) {
    const size_t mark = std::min(rest.find_first_of("&,|()[]"), rest.size());
    const std::string_view word = trim(rest.substr(0, std::min(mark, rest.substr(0, mark).find('*'))));
    if (!word.empty()) levels.back().join(has(word));
    const char sign = mark < rest.size() ? rest[mark] : ',';
    rest.remove_prefix(std::min(mark + 1, rest.size()));
    if (sign == '(' || sign == '[') {
      levels.push_back({.is_of_counts = sign == '[' && rest.find('*') < rest.find(']')});
    } else if ((sign == ')' || sign == ']') && levels.size() > 1) {
      const bool holds = levels.back().holds;
      levels.pop_back();
      levels.back().join(holds);
    } else {
      levels.back().is_choice = sign == '|';
    }
  }
  return levels.back().holds;
}

}  // namespace

Constraint constraint_of(const Platform& platform, std::string_view expression) {
  Constraint constraint{.is_simplified = expression.find_first_of("[*") != std::string_view::npos};
  const std::string text = lower(expression);
  const auto meets = [&](const NodeType& type, bool takes_unknown_as_met) {
    return evaluate(text, [&](std::string_view feature) {
      const auto has_it = [&](const NodeType& other) { return std::ranges::count(other.features, feature) > 0; };
      if (has_it(type) || !takes_unknown_as_met || std::ranges::any_of(platform.node_types, has_it))
        return has_it(type);
      constraint.unknown = feature;
      return true;
    });
  };
  const bool can_be_met =
      std::ranges::any_of(platform.node_types, [&](const NodeType& type) { return meets(type, false); });
  for (const NodeType& type : platform.node_types) {
    if (!meets(type, !can_be_met)) constraint.unfit.push_back(&type);
  }
  return constraint;
}

}  // namespace tercel
