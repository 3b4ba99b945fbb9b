#include "sim/projection/planner.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/projection/known_work.h"
#include "sim/projection/terms.h"

namespace tercel {
namespace {

bool can_run(const DraftOption& draft) { return draft.shape.value.has_value(); }

/// The memory that a job needs wherever it goes. One that took about its share of the node would do so on any.
double own_memory(const Ask& ask, const Shape& shape, const NodeType& type) {
  if (ask.memory_scope == MemoryScope::kUnstated || ask.memory_scope == MemoryScope::kAll) return 0;
  Totals rest = shape.asked;
  const double stated = ask.memory * (ask.memory_scope == MemoryScope::kNode   ? shape.nodes
                                      : ask.memory_scope == MemoryScope::kCore ? rest[kCores]
                                                                               : 1);
  rest[kMemory] = 0;
  const double share = largest_share(rest, type.capacity) * type.capacity[kMemory];
  return std::abs(stated - share) <= 0.1 * share ? 0 : stated;
}

}  // namespace

Planner::Planner(const Trace& trace, const Platform& platform, const Models& models, const ProjectionSettings& settings,
                 Admission& admission)
    : trace_(trace),
      platform_(platform),
      recorded_on_(settings.recorded_on != nullptr ? *settings.recorded_on : platform),
      models_(models),
      settings_(settings),
      admission_(admission),
      reshaper_(platform, models, settings.reshaping, admission),
      recorded_shapes_(trace, recorded_on_),
      is_same_site_(!settings.is_within_site && has_same_nodes(platform, recorded_on_)) {}

std::vector<int> Planner::partitions_for(const Ask& ask, const Reroute* reroute, Plan& plan) const {
  if (reroute != nullptr && !reroute->keeps_own && !reroute->partitions.empty()) return reroute->partitions;
  std::vector<int> partitions;
  const auto add = [&](int partition) {
    if (std::ranges::count(partitions, partition) == 0) partitions.push_back(partition);
  };
  if (const NameId asked = ask.sent_to != kNoName ? ask.sent_to : ask.partition;
      asked != kNoName && !platform_.is_pool) {
    for (const std::string_view part : split(trace_.names[asked], ',')) {
      const std::string_view name = trim(part);
      if (const auto mapped = settings_.partitions.find(name);
          mapped != settings_.partitions.end() && ask.sent_to == kNoName) {
        std::ranges::for_each(mapped->second, add);
      } else if (const int partition = find_named(platform_.partitions, name); partition >= 0) {
        add(partition);
      } else if (settings_.recorded_on != nullptr) {
        plan.assumptions.push_back(
            fmt::format("of partition {} went to a default one, as it is not mapped", in_quotes(name)));
      } else {
        plan.drafts.push_back({{{}, unknown_name("partition", name, names_of(platform_.partitions))}});
      }
    }
  }
  plan.is_routed = partitions.empty() && plan.drafts.empty();
  if (plan.is_routed) partitions = platform_.default_partitions;
  if (reroute != nullptr) std::ranges::for_each(reroute->partitions, add);
  return partitions;
}

void Planner::make_room(Ask& ask, std::vector<int>& partitions) const {
  if (!recorded_shapes_.of(ask).value) {
    ask.features = kNoName;
    ask.memory_scope = MemoryScope::kUnstated;
    ask.memory = 0;
  }
  // As a last resort it takes whole nodes of its partition, which may have fewer than it had.
  if (const int own = find_named(recorded_on_.partitions, trace_.names[ask.partition]);
      own >= 0 && !recorded_shapes_.of(ask).value) {
    const auto nodes = std::clamp<uint32_t>(ask.nodes, 1, recorded_on_.partitions[own].nodes.count());
    ask = {.partition = ask.partition, .qos = ask.qos, .nodes = nodes};
  }
  const std::optional<Shape> shape = recorded_shapes_.of(ask).value;
  const int partition = shape ? find_named(platform_.partitions, recorded_on_.partitions[shape->partition].name) : -1;
  if (partition >= 0 && std::ranges::count(partitions, partition) == 0) partitions.push_back(partition);
}

void Planner::add_projected_drafts(const Ask& ask, const Origin& origin, const std::vector<int>& partitions,
                                   Plan& plan) {
  Ask unpinned = ask;
  unpinned.node_type = kNoName;
  auto demand = demand_of(platform_, trace_, unpinned);
  // A model that is not here meant only "what that site had".
  if (!demand.value) demand = demand_of(platform_, trace_, unpinned, DeviceModels::kAny);
  bool keeps_shape = origin.hardware.accelerators == nullptr && ask.accelerators != 0;
  if (!demand.value && origin.work.app != nullptr && !origin.is_recognised) {
    demand = {Demand{.nodes = origin.hardware.nodes}};
    keeps_shape = true;
  }
  if (!demand.value) return plan.drafts.push_back({{{}, demand.obstacle}});
  const size_t first = plan.drafts.size();
  for (const int partition : partitions)
    reshaper_.add_drafts(origin, *demand.value, keeps_shape, partition, plan.drafts);

  // Work whose size is known may be spread over more accelerators, if only their memory stops it.
  const int resource = platform_.resource_of(origin.hardware.device().kind);
  if (origin.work.app == nullptr || origin.is_size_inferred || resource < 0) return;
  for (int times = 2; times <= 16 && std::none_of(plan.drafts.begin() + first, plan.drafts.end(), can_run);
       times *= 2) {
    Demand more;
    more.amounts[resource] = std::ceil(times * origin.hardware.amount);
    for (const int partition : partitions) reshaper_.add_drafts(origin, more, true, partition, plan.drafts);
  }
}

void Planner::add_move(const Origin& origin, Plan& plan) {
  const auto move = std::ranges::find(settings_.moves, origin.work.code, &Move::app);
  if (move == settings_.moves.end() || !origin.work.is_known() || origin.hardware.accelerators != nullptr) return;
  plan.move = &*move;
  Demand demand;
  demand.amounts[kGpus] = std::ceil(move->gpus_per_node * origin.hardware.nodes);
  for (const int partition : move->partitions) reshaper_.add_drafts(origin, demand, true, partition, plan.move_drafts);
}

void Planner::add_drafts_elsewhere(const Ask& ask, Origin origin, Plan& plan) {
  const Response& response = *settings_.response;
  const auto own = std::ranges::find_if(plan.drafts, can_run);
  if (own == plan.drafts.end()) return;
  const Shape& home = admission_.shape(*own->shape.value);
  const auto side = response.side_of(home, platform_.node_type_indices[home.eligible.first()]);
  if (!side) return;
  const PricedResource& other = response.sides.at(1 - *side);
  const NodeType& type = platform_.type_of(other.nodes.first());
  const Device& from = origin.hardware.device();
  const Device& to = other.resource >= 0 ? type.accelerators_of(other.resource)->device : type.cpu;
  // Nothing says that unknown work runs on another make of accelerator.
  const bool is_same_make = to.kind == from.kind && (to.is_cpu() || to.family == from.family);
  const bool is_ported = reshaper_.is_ported(origin, to);
  if (!is_ported && (origin.work.app != nullptr || !is_same_make)) return;
  // Even a size that is only assumed must fit.
  origin.is_size_inferred = false;

  Ask unpinned = ask;
  unpinned.node_type = kNoName;
  std::vector<DraftOption>& drafts = plan.drafts_elsewhere;
  for (int times = 1; times <= 16 && std::ranges::none_of(drafts, can_run); times *= 2) {
    const bool is_alike = to.kind == from.kind && times == 1;
    std::optional<Demand> demand =
        is_alike ? demand_of(platform_, trace_, unpinned, DeviceModels::kAny).value : Demand();
    if (!demand) return;
    const double nodes = from.is_cpu() ? origin.hardware.nodes : origin.hardware.amount / response.devices_per_node;
    if (!is_alike && to.is_cpu()) demand->nodes = static_cast<int>(std::ceil(times * nodes));
    if (!is_alike && !to.is_cpu())
      demand->amounts[other.resource] = std::ceil(times * nodes * response.devices_per_node);
    for (const int partition : other.partitions) reshaper_.add_drafts(origin, *demand, !is_alike, partition, drafts);
    for (DraftOption& draft : drafts) admission_.confine(other.nodes, "too few nodes there could hold it", draft);
    if (origin.work.app == nullptr) return;
  }
}

Work Planner::work_of(const Ask& ask, const Circumstances& circumstances, bool may_go_elsewhere) const {
  // Assumed: the chance that a job of no known application runs what its user usually does.
  constexpr double kChanceOfUsual = 0.5;
  if (circumstances.app == kNoName || platform_.is_pool) return {};
  Work work = work_of_code(trace_.names[circumstances.app], settings_.knows_built_in_codes);
  if (circumstances.source == AppSource::kLeaning) {
    work.certainty = kChanceOfUsual;
    return work;
  }
  // A kernel model is slow to size, and a replay of a job where it was recorded has little use for one.
  const int modelled = find_named(models_.applications(), work.code);
  if (modelled >= 0 && (circumstances.source != AppSource::kRecognised || may_go_elsewhere))
    work.app = &models_.applications()[modelled];
  work.size = ask.size;
  return work;
}

std::optional<Origin> Planner::find_origin(const Ask& ask, const Work& work, const OrObstacle<Shape>& recorded,
                                           Plan& plan) {
  if (!recorded.value) {
    const double cores_in_node = recorded_on_.is_pool ? recorded_on_.reported_size(recorded_on_.all_nodes())
                                                      : recorded_on_.node_types[0].capacity[kCores];
    plan.weight = std::max(
        {1.0 * ask.nodes / (recorded_on_.is_pool ? cores_in_node : 1), ask.cores / cores_in_node, 1 / cores_in_node});
    return std::nullopt;
  }
  const Shape& shape = *recorded.value;
  const NodeType& type = recorded_on_.type_of(shape.eligible.first());
  Origin origin = reshaper_.origin_of(hardware_of(recorded_on_, shape, type), own_memory(ask, shape, type), work);
  origin.held_whole_nodes = shape.whole_nodes;
  const Totals held = shape.total_on(type.capacity);
  plan.weight = largest_share(held, type.capacity) / (recorded_on_.is_pool ? type.count : 1);
  plan.recorded_type = recorded_on_.node_type_indices[shape.eligible.first()];
  plan.cores = held[kCores];
  plan.gpus = held[kGpus];
  plan.is_known = !origin.work.code.empty();
  if (!work.code.empty() && !plan.is_known && work.is_known()) {
    plan.assumptions.push_back(fmt::format("tagged {} cannot have run on {}, and count as unknown work", work.code,
                                           origin.hardware.device().name));
  }
  return origin;
}

void Planner::add_unchanged_drafts(const Ask& ask, const std::optional<Origin>& origin,
                                   const std::vector<int>& partitions, Plan& plan) {
  const auto demand = demand_of(platform_, trace_, ask);
  if (!demand.value) return plan.drafts.push_back({{{}, demand.obstacle}});
  for (const int partition : partitions) {
    DraftOption& draft = plan.drafts.emplace_back(admission_.draft_for(*demand.value, partition));
    if (!origin) continue;
    reshaper_.describe(*origin, draft);
    if (!plan.is_routed && settings_.admission.enforces_limits) reshaper_.check_fit(*origin, draft);
  }
}

void Planner::note_assumptions(const Ask& ask, const std::optional<Origin>& origin, bool is_projected,
                               Plan& plan) const {
  const auto first = std::ranges::find_if(plan.drafts, can_run);
  if (is_projected && ask.accelerators != 0 && first != plan.drafts.end() &&
      admission_.shape(*first->shape.value).asked[kCores] < ask.cores) {
    plan.assumptions.emplace_back(
        "had their cores cut to their accelerators' share, and are taken to be no slower for it");
  }
  const auto is_changed = [](const DraftOption& draft) {
    return draft.speedup.evidence == SpeedEvidence::kKernelModel;
  };
  if (origin && origin->is_size_inferred && (std::ranges::any_of(plan.drafts, is_changed) || plan.move != nullptr)) {
    plan.assumptions.push_back(fmt::format("had no problem size, and are taken to have filled {:.0f}% of their memory",
                                           100 * settings_.reshaping.assumed_memory_share));
  }
}

void Planner::settle_drafts(const Ask& ask, Terms terms, uint32_t barred, Plan& plan) {
  for (std::vector<DraftOption>* drafts : {&plan.drafts, &plan.move_drafts, &plan.drafts_elsewhere}) {
    terms.is_elsewhere = drafts == &plan.drafts_elsewhere;
    for (DraftOption& draft : *drafts) {
      for (size_t i = 0; i < settings_.restrictions.size(); ++i) {
        if ((barred >> i & 1) == 0) continue;
        NodeSet open = platform_.all_nodes();
        open -= settings_.restrictions[i].nodes;
        admission_.confine(open, "it is outside the restriction " + in_quotes(settings_.restrictions[i].name), draft);
      }
      admission_.apply(terms, draft);
      draft.has_partition_limit = ask.has_partition_limit;
    }
  }
}

Plan Planner::plan_for(Ask ask, const Circumstances& circumstances) {
  Plan plan;
  const Reroute* reroute = circumstances.reroute >= 0 ? &settings_.reroutes[circumstances.reroute] : nullptr;
  std::vector<int> partitions = partitions_for(ask, reroute, plan);
  if (circumstances.is_excused && reroute == nullptr) make_room(ask, partitions);
  Terms terms = terms_of(platform_, trace_, ask, settings_.admission.enforces_limits, plan.assumptions);
  if (reroute != nullptr && reroute->qos >= 0) {
    terms.qos = reroute->qos;
    terms.qos_name = lower(platform_.qos[reroute->qos].name);
  }
  admission_.set_qos(terms.qos);
  const OrObstacle<Shape> recorded = recorded_shapes_.of(ask);
  const bool is_sent_away = reroute != nullptr && !reroute->partitions.empty();
  const bool is_projected = settings_.admission.enforces_limits && !platform_.is_pool &&
                            (!is_same_site_ || ask.node_type != kNoName || is_sent_away || ask.speeds != kNoName);
  const bool may_go_elsewhere = is_projected || !settings_.moves.empty() || settings_.response != nullptr;
  std::optional<Origin> origin = find_origin(ask, work_of(ask, circumstances, may_go_elsewhere), recorded, plan);
  if (origin) {
    origin->is_recognised = circumstances.source == AppSource::kRecognised;
    origin->speeds = parse_speeds(trace_.names[ask.speeds]);
    add_move(*origin, plan);
  }

  if (!is_projected) {
    add_unchanged_drafts(ask, origin, partitions, plan);
  } else if (origin) {
    add_projected_drafts(ask, *origin, partitions, plan);
  } else {
    plan.drafts.push_back({{{}, recorded.obstacle}});
  }
  for (DraftOption& draft : plan.drafts) {
    if (settings_.keeps_to_one_node && recorded.value && recorded.value->nodes == 1 && can_run(draft) &&
        admission_.shape(*draft.shape.value).nodes > 1)
      draft.shape = {{}, "it ran on one node, and no node there can hold it"};
  }
  if (origin && settings_.response != nullptr) add_drafts_elsewhere(ask, *origin, plan);
  settle_drafts(ask, terms, circumstances.barred, plan);
  note_assumptions(ask, origin, is_projected, plan);
  return plan;
}

}  // namespace tercel
