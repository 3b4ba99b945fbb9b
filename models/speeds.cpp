#include "models/speeds.h"

#include <boost/range/iterator_range.hpp>
#include <stdexcept>

#include "base/embedded.h"
#include "base/random.h"
#include "models/offload.h"
#include "models/pooled/pooled.pb.h"

namespace tercel {

EmbeddedFiles fitted_pooled_model();

namespace {

/// Assumed: how far, in standard deviations of the logarithm, the site's jobs of a code may be on one device from the
/// input that was timed.
constexpr double kOfOtherInputs = 0.1;
/// Nodes with the same devices hardly differ, unless timings say that they do.
constexpr double kOfNodeType = 1e-5;

const PooledModel& pooled_model() {
  static const PooledModel kModel([] {
    fitted::Pooled fit;
    const std::string_view bytes = fitted_pooled_model()[0].text;
    if (!fit.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
      throw std::logic_error("the built-in pooled model is malformed");
    return fit;
  }());
  return kModel;
}

Device card_of(Device slice) {
  slice.name = slice.card.empty() ? slice.name : slice.card;
  slice.fp32 /= slice.compute_share;
  slice.fp64 /= slice.compute_share;
  slice.bandwidth /= slice.memory_share;
  return slice;
}

/// In logarithms, so that a job of 8 cores on a node of 64 is halfway.
double fullness_of(const Hardware& hardware, const Hardware& other) {
  const double in_node = hardware.type->capacity[kCores];
  if (hardware.accelerators != nullptr || other.accelerators != nullptr) return 1;
  const double threads = hardware.type->threads_per_core;
  if (in_node <= threads) return 0;
  return std::clamp(std::log(hardware.amount / threads) / std::log(in_node / threads), 0.0, 1.0);
}

SpeedEvidence pooled_evidence(const Work& work, const Device& device, double fullness) {
  const Scale scale = !device.is_cpu() ? Scale::kGpu : fullness > 0.5 ? Scale::kNode : Scale::kCore;
  return pooled_model().has_code(scale, work.code)          ? SpeedEvidence::kApplication
         : pooled_model().has_class(scale, work.work_class) ? SpeedEvidence::kClass
                                                            : SpeedEvidence::kAllWork;
}

Basis basis_for(SpeedEvidence evidence) {
  return evidence == SpeedEvidence::kTimings    ? Basis::kVendor
         : evidence == SpeedEvidence::kSiteJobs ? Basis::kMeasured
         : evidence < SpeedEvidence::kAllWork   ? Basis::kDerived
                                                : Basis::kAssumed;
}

Speedup speedup_of(Uncertain log_ratio, double most, int64_t draw) {
  const double mean = std::exchange(log_ratio.mean, 0);
  return {.ratio = std::min(most, std::exp(mean + log_ratio.drawn(draw))),
          .spread = log_ratio.spread(),
          .most = most,
          .error = std::make_shared<Uncertain>(std::move(log_ratio))};
}

}  // namespace

Processor Processor::of(const Hardware& hardware) {
  Processor processor{hardware.device(), hardware.type->name, hardware.type->stands_in};
  for (double* const part : {&processor.device.compute_share, &processor.device.fp32, &processor.device.fp64})
    *part *= hardware.slice_size;
  return processor;
}

double processors_in(const Hardware& hardware) {
  if (hardware.accelerators != nullptr) return hardware.amount;
  return std::max(
      1.0, std::min(hardware.amount / hardware.type->threads_per_core, hardware.devices() * hardware.device().cores));
}

double size_that_fills(const Models& models, const Application& app, const Hardware& hardware, double share) {
  const double share_of_nodes =
      hardware.accelerators != nullptr ? 1 : hardware.amount / hardware.nodes / hardware.type->capacity[kCores];
  const double filled = share * share_of_nodes * hardware.memory();
  return break_even(1, 1e15, [&](double size) { return models.predict(app, {size}, hardware).footprint >= filled; })
      .value_or(1);
}

Speeds::Speeds(const Models& models, std::vector<OwnSpeedup> own, int64_t draw) : models_(models), draw_(draw) {
  for (OwnSpeedup& one : own) own_.emplace(std::string(one.code), std::move(one));
}

size_t Speeds::number_of(const Processor& processor) const {
  const size_t number = std::ranges::find(processors_, processor) - processors_.begin();
  if (number == processors_.size()) processors_.push_back(processor);
  return number;
}

Uncertain Speeds::log_rate(const Work& work, const Processor& processor, double fullness) const {
  const PooledModel& model = pooled_model();
  const Device& device = processor.device;
  // The site is one more source, so an error on one device is partly shared by all its codes.
  const Benchmark benchmark{.code = work.code, .work_class = work.work_class};
  Uncertain rate;
  if (!device.is_cpu()) {
    rate = model.log_rate_on_gpu(benchmark, work.chance_of_fp64, card_of(device));
    if (device.compute_share < 1) rate.add(model.log_rate_of_slice(device.compute_share));
  } else {
    if (fullness < 1) rate.add(model.log_rate(Scale::kCore, benchmark, device), 1 - fullness);
    if (fullness > 0) rate.add(model.log_rate(Scale::kNode, benchmark, device, 2), fullness);
    rate.mean -= fullness * std::log(device.cores);
  }
  if (!processor.node_type.empty() && own_.contains(work.code))
    rate.add(Uncertain::error("node type " + processor.node_type, kOfNodeType));
  return rate;
}

/// How far the model is from each of the user's own figures, made independent of one another.
const std::vector<Uncertain>& Speeds::residuals(const Work& work, double fullness) const {
  const auto [known, is_new] =
      residuals_.try_emplace({work.code, work.work_class, work.chance_of_fp64, 1, fullness, 0, 0});
  std::vector<Uncertain>& all = known->second;
  if (!is_new) return all;
  for (const auto& [code, own] : boost::make_iterator_range(own_.equal_range(work.code))) {
    Uncertain residual =
        log_rate(work, own.to, fullness).minus(log_rate(work, own.from, fullness)).minus(own.log_ratio);
    for (const Uncertain& earlier : all) residual.add(earlier, -residual.covariance(earlier));
    all.push_back(Uncertain().add(residual, 1 / residual.deviation()));
  }
  return all;
}

const Processor* Speeds::nearest_timed(const Work& work, const Processor& processor, double fullness) const {
  const Processor* nearest = nullptr;
  std::pair<double, int> least(kUnlimited, 0);
  const Uncertain rate = log_rate(work, {processor.device}, fullness);
  for (const auto& [code, own] : boost::make_iterator_range(own_.equal_range(work.code))) {
    for (const Processor* timed : {&own.from, &own.to}) {
      const bool is_its_type = timed->node_type == processor.node_type;
      if (timed->device.kind != processor.device.kind || (timed->is_offered && !is_its_type)) continue;
      const std::pair distance(
          timed->device == processor.device ? 0 : log_rate(work, {timed->device}, fullness).minus(rate).deviation(),
          is_its_type                ? 0
          : timed->node_type.empty() ? 1
                                     : 2);
      if (distance < least) std::tie(nearest, least) = std::pair(timed, distance);
    }
  }
  return nearest;
}

std::optional<Speeds::Bridge> Speeds::bridge_between(const Work& work, const Processor& from, const Processor& to,
                                                     double fullness) const {
  if (!own_.contains(work.code)) return std::nullopt;
  const Bridge bridge{nearest_timed(work, from, fullness), nearest_timed(work, to, fullness),
                      own_.lower_bound(work.code)->second.evidence};
  if (bridge.from == nullptr || bridge.to == nullptr || *bridge.from == *bridge.to) return std::nullopt;
  return bridge;
}

Uncertain Speeds::log_ratio(const Work& work, const Processor& from, const Processor& to, double fullness) const {
  Uncertain ratio = log_rate(work, to, fullness).minus(log_rate(work, from, fullness));
  const std::optional<Bridge> bridge = bridge_between(work, from, to, fullness);
  if (!bridge) return ratio;
  const Uncertain across = log_rate(work, *bridge->to, fullness).minus(log_rate(work, *bridge->from, fullness));
  // The user's figures are taken as true, which is to condition on each residual being zero.
  for (const Uncertain& residual : residuals(work, fullness)) ratio.add(residual, -across.covariance(residual));
  if (bridge->evidence == SpeedEvidence::kTimings) {
    ratio.add(Uncertain::error("inputs of " + work.code + " on " + to.device.name, kOfOtherInputs));
    ratio.add(Uncertain::error("inputs of " + work.code + " on " + from.device.name, -kOfOtherInputs));
  }
  return ratio;
}

Speedup Speeds::between(const Work& work, const Processor& from, const Processor& to, double fullness) const {
  const Key key{work.code, work.work_class, work.chance_of_fp64, work.certainty,
                fullness,  number_of(from), number_of(to)};
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  Uncertain ratio = log_ratio(work, from, to, fullness);
  std::optional<Bridge> bridge = bridge_between(work, from, to, fullness);
  double most = kUnlimited;
  // Only the user's own figure for a card without fast FP64 can show that the code does without.
  const bool is_timed_without =
      bridge && (is_weak_in_fp64(bridge->from->device) || is_weak_in_fp64(bridge->to->device));
  if (work.chance_of_fp64 == 1 && from.device.kind == to.device.kind && !is_timed_without) {
    keep_to_fp64(from.device, to.device, ratio);
    if (work.needs_fp64()) most = most_speedup_in_fp64(from.device, to.device);
  }
  const Work judged = work.certainty < 1 ? Work() : work;
  if (work.certainty < 1) {
    ratio = either(ratio, log_ratio(judged, from, to, fullness), work.certainty, "leaning to " + work.code);
    bridge = bridge_between(judged, from, to, fullness);
  }
  Speedup speedup = speedup_of(std::move(ratio), most, draw_);
  speedup.evidence = bridge ? bridge->evidence : pooled_evidence(judged, to.device, fullness);
  speedup.basis = basis_for(speedup.evidence);
  return answers_[key] = speedup;
}

std::optional<Speedup> Speeds::by_kernels(const Work& work, const Hardware& from, const Hardware& to) const {
  const Prediction before = models_.predict(*work.app, {work.size}, from);
  const Prediction after = models_.predict(*work.app, {work.size}, to);
  const Basis basis = basis_of_ratio(before, after);
  // A kernel model that no timing supports on these devices tells less than measured codes do.
  const bool is_outranked =
      basis == Basis::kAssumed && !work.work_class.empty() && from.device().kind == to.device().kind;
  if (is_outranked || before.seconds == 0 || after.seconds == 0) return std::nullopt;
  Uncertain ratio(std::log(before.seconds / after.seconds));
  const bool is_relative = before.ratio_basis || after.ratio_basis;
  const auto add_error = [&](const Prediction& prediction, const Hardware& hardware, double sign) {
    ratio.add(
        Uncertain::error("kernels of " + work.app->name + " on " + hardware.device().name,
                         sign * (is_relative ? prediction.ratio_spread : prediction.spread) / kDeviationsIn80Percent));
  };
  if (to.device() != from.device()) {
    add_error(before, from, -1);
    add_error(after, to, 1);
  }
  Speedup speedup = speedup_of(std::move(ratio), kUnlimited, draw_);
  speedup.evidence = SpeedEvidence::kKernelModel;
  speedup.basis = basis;
  return speedup;
}

Speedup Speeds::between(const Work& work, const Hardware& from, const Hardware& to) const {
  if (work.app != nullptr && !is_own(work, from, to)) {
    if (const std::optional<Speedup> speedup = by_kernels(work, from, to)) return *speedup;
  }
  Speedup speedup = between(work, Processor::of(from), Processor::of(to), fullness_of(from, to));
  const double more = processors_in(to) / processors_in(from);
  speedup.ratio *= more;
  speedup.most *= more;
  return speedup;
}

bool Speeds::links(const Work& work, const Device& from, const Device& to) const {
  const auto joins_them = [&](const auto& entry) {
    const auto kinds = std::minmax(entry.second.from.device.kind, entry.second.to.device.kind);
    return from.kind == to.kind || kinds == std::minmax(from.kind, to.kind);
  };
  return work.certainty == 1 &&
         std::ranges::any_of(boost::make_iterator_range(own_.equal_range(work.code)), joins_them);
}

bool Speeds::is_own(const Work& work, const Hardware& from, const Hardware& to) const {
  return own_.contains(work.code) && links(work, from.device(), to.device()) &&
         between(work, Processor::of(from), Processor::of(to), fullness_of(from, to)).evidence <=
             SpeedEvidence::kSiteJobs;
}

bool is_measured_on_gpus(const std::string& code) { return pooled_model().has_code(Scale::kGpu, code); }

}  // namespace tercel
