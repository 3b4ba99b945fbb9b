#include "workloads/generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/config_edit.h"
#include "base/csv.h"
#include "base/text.h"
#include "workloads/arrival_clock.h"
#include "workloads/profile.pb.h"
#include "workloads/reading/job_builder.h"

namespace tercel {
namespace {

constexpr std::array kGeneratedColumns{Column::kJobId,    Column::kUser,   Column::kAccount,  Column::kPartition,
                                       Column::kQos,      Column::kName,   Column::kApp,      Column::kSize,
                                       Column::kNodeType, Column::kSubmit, Column::kRuntime,  Column::kTimeLimit,
                                       Column::kNodes,    Column::kCores,  Column::kGpus,     Column::kGres,
                                       Column::kMemory,   Column::kState,  Column::kSynthetic};

/// How much a repeated job's run time varies, as the spread of its logarithm.
constexpr double kRepeatSpread = 0.1;
constexpr double kUserSkew = 0.7;

/// The limits that people type.
double round_limit(double seconds) {
  for (const double minutes : {10, 30, 60, 120, 240, 480, 720}) {
    if (seconds <= 60 * minutes) return 60 * minutes;
  }
  return 86400 * std::ceil(seconds / 86400);
}

void add_weight(std::vector<double>& running_totals, double weight) {
  running_totals.push_back((running_totals.empty() ? 0 : running_totals.back()) + weight);
}

std::string text_unless_zero(double value) { return value > 0 ? fmt::format("{}", value) : std::string(); }

/// One job script, which its user may submit many times.
struct Script {
  const config::JobClass::Shape* shape = nullptr;
  double runtime = 0;
  double limit = 0;
  double size = 0;
};

struct JobClass {
  const config::JobClass* description;
  double max_time;
  std::vector<double> shape_totals;
  std::map<size_t, Script> last_script_by_user;
};

JobClass build_class(const config::JobClass& description, const FieldPath& path) {
  JobClass built{&description,
                 in_seconds((path / "max_time").blame([&] { return parse_duration(description.max_time()); }))};
  if (built.max_time < 1) (path / "max_time").fail("`max_time` is at least a second");
  if (!description.has_runtime()) path.fail("a class needs a `runtime`");
  if (description.batch() < 1 || description.batch() > 1e6)
    (path / "batch").fail("`batch` must be from 1 to 1,000,000");
  for (int i = 0; i < description.shapes_size(); ++i) {
    const config::JobClass::Shape& shape = description.shapes(i);
    const FieldPath shape_path = (path / "shapes").element("", i);
    if (shape.nodes() == 0 && shape.cores() == 0 && shape.gpus() == 0 && shape.gres().empty()) {
      shape_path.fail("a shape needs `nodes`, `cores` or `gpus`");
    }
    if (shape.has_memory()) (shape_path / "memory").blame([&] { return parse_mebibytes(shape.memory()); });
    add_weight(built.shape_totals, shape.weight());
  }
  if (built.shape_totals.empty() || built.shape_totals.back() == 0) path.fail("a class needs `shapes` of some weight");
  return built;
}

class Generator {
 public:
  Generator(const config::Profile& profile, const FieldPath& path, uint64_t seed)
      : profile_(profile), path_(path), random_(seed, "generator") {
    if (profile.users() < 1 || profile.users() > 1'000'000)
      (path / "users").fail("`users` must be from 1 to 1,000,000");
    if (profile.accounts() < 1) (path / "accounts").fail("`accounts` is at least 1");
    if (profile.repeat_chance() > 1) (path / "repeat_chance").fail("`repeat_chance` is at most 1");
    if (profile.jobs_per_day() < 0.01) (path / "jobs_per_day").fail("a profile needs `jobs_per_day` of 0.01 or more");
    for (int i = 0; i < profile.classes_size(); ++i) {
      const config::JobClass& description = profile.classes(i);
      classes_.push_back(build_class(description, (path / "classes").element(description.name(), i)));
      add_weight(batch_totals_, description.share() / description.batch());
      total_share_ += description.share();
    }
    if (total_share_ == 0) path.fail("a profile needs `classes` of some share");
    for (uint32_t rank = 1; rank <= profile.users(); ++rank) add_weight(user_totals_, std::pow(rank, -kUserSkew));
  }

  void run(size_t jobs, const std::function<void(const Row&)>& emit) {
    if (jobs < 1 || jobs > kMostJobs) throw InputError("the number of jobs must be from 1 to 50,000,000");
    ArrivalClock clock(profile_, path_, profile_.jobs_per_day() * batch_totals_.back() / total_share_);
    for (size_t made = 0; made < jobs;) {
      const double submit = std::floor(clock.next(random_));
      const size_t class_index = random_.pick(batch_totals_);
      JobClass& job_class = classes_[class_index];
      // Each class has its own busiest users.
      const size_t user =
          (random_.pick(user_totals_) + class_index * profile_.users() / classes_.size()) % profile_.users();
      Script& script = job_class.last_script_by_user[user];
      if (script.shape == nullptr || !random_.chance(profile_.repeat_chance())) script = write_script(job_class);
      do {
        const ByColumn<std::string> texts = describe(++made, submit, user, *job_class.description, script);
        Row row;
        std::ranges::copy(texts.values, row.values.begin());
        emit(row);
      } while (made < jobs && random_.chance(1 - 1 / job_class.description->batch()));
    }
  }

 private:
  double draw(const config::LogNormal& law) { return random_.log_normal(law.median(), law.spread()); }

  Script write_script(const JobClass& job_class) {
    const config::JobClass& description = *job_class.description;
    Script script{&description.shapes(static_cast<int>(random_.pick(job_class.shape_totals))),
                  draw(description.runtime())};
    script.limit = std::min(round_limit(script.runtime * (1 + draw(profile_.limit_margin()))), job_class.max_time);
    if (description.has_size_per_node()) {
      script.size = std::round(draw(description.size_per_node()) * std::max(script.shape->nodes(), 1U));
    }
    return script;
  }

  ByColumn<std::string> describe(size_t id, double submit, size_t user, const config::JobClass& job_class,
                                 const Script& script) {
    const double runtime = std::ceil(random_.log_normal(script.runtime, kRepeatSpread));
    ByColumn<std::string> texts;
    texts[Column::kJobId] = std::to_string(id);
    texts[Column::kUser] = fmt::format("user{:03}", user + 1);
    texts[Column::kAccount] = fmt::format("account{:02}", user % profile_.accounts() + 1);
    texts[Column::kPartition] = job_class.partition();
    texts[Column::kQos] = job_class.qos();
    texts[Column::kName] = job_class.name();
    texts[Column::kApp] = job_class.app();
    texts[Column::kSize] = text_unless_zero(script.size);
    texts[Column::kNodeType] = job_class.node_type();
    texts[Column::kSubmit] = fmt::format("{}", submit);
    texts[Column::kRuntime] = fmt::format("{}", std::min(runtime, script.limit));
    texts[Column::kTimeLimit] = fmt::format("{}", script.limit);
    texts[Column::kNodes] = text_unless_zero(script.shape->nodes());
    texts[Column::kCores] = text_unless_zero(script.shape->cores());
    texts[Column::kGpus] = text_unless_zero(script.shape->gpus());
    texts[Column::kGres] = script.shape->gres();
    texts[Column::kMemory] = script.shape->memory();
    texts[Column::kState] = runtime > script.limit ? "TIMEOUT" : "COMPLETED";
    texts[Column::kSynthetic] = "true";
    return texts;
  }

  const config::Profile& profile_;
  FieldPath path_;
  Random random_;
  std::vector<JobClass> classes_;
  std::vector<double> batch_totals_;
  std::vector<double> user_totals_;
  double total_share_ = 0;
};

}  // namespace

void resolve_bases(config::Profile& profile, const FieldPath& path, const std::string& folder, Locations& locations) {
  const auto open = [](const std::string& name, const std::string& from) {
    return find_document(name, built_in_profiles(), "profile", from);
  };
  resolve_base(profile, path, open, folder, locations);
}

Trace generate_trace(const config::Profile& profile, const FieldPath& path, size_t jobs, uint64_t seed) {
  JobBuilder builder;
  RowSource source{.name = "the generated trace"};
  for (const Column column : kGeneratedColumns) source.has[column] = true;
  builder.begin(source);
  size_t line = 1;
  Generator(profile, path, seed).run(jobs, [&](const Row& row) { builder.add(row, ++line); });
  return std::move(builder).finish().trace;
}

void generate_csv(const config::Profile& profile, const FieldPath& path, size_t jobs, uint64_t seed, OutputFile& file) {
  std::string line;
  const auto write = [&](const Row& row) {
    line.clear();
    for (const Column column : kGeneratedColumns) {
      append_csv_text(line, row[column]);
      line += column == kGeneratedColumns.back() ? '\n' : ',';
    }
    file.write(line);
  };
  Row header;
  for (const Column column : kGeneratedColumns) header[column] = heading_of(column);
  write(header);
  Generator(profile, path, seed).run(jobs, write);
}

}  // namespace tercel
