#include "sim/custom/child_policy.h"

#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>

#include <set>

#include "base/child_process.h"
#include "base/error.h"
#include "base/text.h"
#include "sim/custom/choice_maker.h"

namespace tercel {
namespace {

void set_amounts(const policy::Amounts& amounts, protocol::Amounts& message) {
  message.set_cores(amounts.cores);
  message.set_memory_mib(amounts.memory_mib);
  message.set_gpus(amounts.gpus);
}

bool is_possible(const protocol::Start& start, const policy::Job& job, const policy::Machine& machine) {
  if (!start.has_option() && start.nodes().empty()) return machine.can_start(job);
  return machine.can_start_on(job, start.option(), {start.nodes().data(), static_cast<size_t>(start.nodes_size())});
}

class ChildPolicy final : public policy::Policy {
 public:
  explicit ChildPolicy(const CustomSettings& settings)
      : command_(settings.command), child_({"/bin/sh", "-c", settings.command}, settings.folder, settings.patience) {}

  // Only a decision has the machine at hand, so jobs are described then.
  void on_queued(const policy::Job& job) override {
    if (chooser_) return chooser_->on_queued(job);
    queued_.push_back(job);
  }
  void on_withdrawn(const policy::Job& job) override {
    if (chooser_) return chooser_->on_left_queue(job);
    if (std::erase_if(queued_, [&](const policy::Job& other) { return other.id == job.id; }) == 0)
      instant_.add_withdrawn(job.id);
  }
  void on_started(const policy::Running& running) override {
    just_started_.insert(running.job->id);
    if (!chooser_) return on_extended(running);
    chooser_->on_left_queue(*running.job);
    chooser_->count_running(1);
  }
  void on_extended(const policy::Running& running) override {
    if (chooser_) return;
    protocol::Running& message = *instant_.add_running();
    message.set_id(running.job->id);
    message.set_option(running.option);
    message.set_start(running.start);
    message.set_expected_end(running.expected_end);
    message.mutable_nodes()->Add(running.nodes.begin(), running.nodes.end());
  }
  void on_ended(const policy::Job& job, double /*ran_for*/) override {
    if (chooser_) return chooser_->count_running(-1);
    if (is_preempting_) return instant_.add_preempted(job.id);
    instant_.add_ended(job.id);
  }

  void decide(policy::Machine& machine) override {
    try {
      if (!chooser_) tell_instant(machine);
      if (chooser_) offer_choices(machine);
    } catch (const ChildError& error) {
      throw InputError(fmt::format("at {} s the policy `{}` {}", machine.now(), printable(command_), error.what()));
    }
  }

 private:
  void ask(const google::protobuf::Message& question) {
    question.SerializeToString(&bytes_);
    if (!answer_.ParseFromString(child_.ask(bytes_))) throw ChildError("answered with something that is no Answer");
  }

  void offer_choices(policy::Machine& machine) {
    while (const protocol::Choice* choice = chooser_->next_choice(machine)) {
      ask(*choice);
      carry_out(machine);
      if (answer_.start().empty()) return;
    }
  }

  void tell_instant(policy::Machine& machine) {
    if (!has_begun_) begin(machine);
    instant_.set_now(machine.now());
    describe_queued(machine);
    set_amounts(machine.free(), *instant_.mutable_free());
    ask(instant_);
    instant_.Clear();
    carry_out(machine);
    // Those that it moved may have ended by the next instant.
    describe_queued(machine);
    if (answer_.has_view()) chooser_.emplace(answer_.view(), machine);
  }

  void describe_queued(const policy::Machine& machine) {
    for (const policy::Job& job : queued_) describe(machine, job, *instant_.add_queued());
    queued_.clear();
  }

  void begin(const policy::Machine& machine) {
    has_begun_ = true;
    google::protobuf::FileDescriptorProto file;
    protocol::Setup::descriptor()->file()->CopyTo(&file);
    child_.tell(file.SerializeAsString());
    protocol::Setup setup;
    for (policy::Node node = 0; node < machine.node_count(); ++node)
      set_amounts(machine.capacity_of(node), *setup.add_nodes());
    setup.set_seed(machine.seed());
    child_.tell(setup.SerializeAsString());
  }

  void describe(const policy::Machine& machine, const policy::Job& job, protocol::Job& message) const {
    message.set_id(job.id);
    message.set_user(job.user);
    message.set_account(job.account);
    message.set_submit(job.submit);
    // One that was running when the replay opened may have ended already.
    const bool is_over = machine.now() == 0 && std::ranges::count(instant_.ended(), job.id) > 0;
    if (!is_over) {
      message.set_application(as_utf8(machine.application_of(job)));
      message.set_attained_service(machine.attained_service(job));
    }
    for (size_t i = 0; i < job.options.size(); ++i) {
      const policy::Option& option = job.options[i];
      protocol::Option& its = *message.add_options();
      its.set_partition(option.partition);
      its.set_nodes(option.nodes);
      its.set_whole_nodes(option.whole_nodes);
      set_amounts(option.size, *its.mutable_size());
      its.set_limit(option.limit);
      its.set_estimate(option.estimate);
      if (is_over) continue;
      its.set_device(machine.device_of(job, i));
      its.set_speed(machine.speed_of(job, i));
      auto& ranges = *its.mutable_eligible();
      for (const policy::Node node : machine.eligible_nodes(job, i)) {
        if (ranges.empty() || *ranges.rbegin() + 1 != node) {
          ranges.Add(node);
          ranges.Add(node);
        }
        *ranges.rbegin() = node;
      }
    }
  }

  void carry_out(policy::Machine& machine) {
    policy::Job job;
    just_started_.clear();
    is_preempting_ = true;
    for (const uint32_t id : answer_.preempt()) {
      job.id = id;
      machine.preempt(job);
    }
    for (const uint32_t id : answer_.suspend()) {
      job.id = id;
      machine.suspend(job);
    }
    is_preempting_ = false;
    for (const protocol::Start& start : answer_.start()) {
      job.id = start.id();
      if (start.if_possible() && (just_started_.contains(job.id) || !is_possible(start, job, machine))) continue;
      if (start.has_option() || !start.nodes().empty()) {
        machine.start(job, start.option(), {start.nodes().data(), static_cast<size_t>(start.nodes_size())});
      } else {
        machine.start(job);
      }
    }
    for (const double time : answer_.wake_at()) machine.wake_at(time);
  }

  std::string command_;
  ChildProcess child_;
  bool has_begun_ = false;
  bool is_preempting_ = false;
  std::vector<policy::Job> queued_;
  protocol::Instant instant_;
  protocol::Answer answer_;
  std::string bytes_;
  /// By the answer that is being carried out.
  std::set<uint32_t> just_started_;
  std::optional<ChoiceMaker> chooser_;
};

}  // namespace

std::unique_ptr<policy::Policy> make_child_policy(const CustomSettings& settings) {
  return std::make_unique<ChildPolicy>(settings);
}

}  // namespace tercel
