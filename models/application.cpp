#include "models/application.h"

#include "base/text.h"
#include "models/application.pb.h"

namespace tercel {
namespace {

Kernel build_kernel(const config::Kernel& description, const FieldPath& path) {
  if (!description.has_type()) path.fail("a kernel needs a `type`");
  if (description.calls() == 0 || description.size_scale() == 0) path.fail("`calls` and `size_scale` must be above 0");
  if (description.type() == config::Kernel::STENCIL && description.bytes_per_cell() == 0) {
    path.fail("a stencil needs `bytes_per_cell`");
  }
  return {.type = kernel_named(lower(config::Kernel::Type_Name(description.type()))),
          .calls = description.calls(),
          .size_scale = description.size_scale(),
          .size_exponent = description.size_exponent(),
          .is_offloaded = description.offloaded(),
          .flops_per_cell = description.flops_per_cell(),
          .bytes_per_cell = description.bytes_per_cell(),
          .halo_bytes_per_cell = description.halo_bytes_per_cell()};
}

}  // namespace

std::string Application::rate_unit() const {
  switch (rate) {
    case Rate::kGigaflops:
      return "GFLOP/s";
    case Rate::kGigabytesPerSecond:
      return "GB/s";
    case Rate::kTokensPerSecond:
      return "tokens/s";
    default:
      return size_means + "/s";
  }
}

bool Application::is_offloaded() const { return std::ranges::any_of(kernels, &Kernel::is_offloaded); }

std::string Application::obstacle_to(const Problem& problem) const {
  if (problem.precision.value_or(precision) == precision) return {};
  const auto takes_it = [&](const Kernel& kernel) { return problem.precision <= type_of(kernel).narrowest; };
  if ((is_benchmark || is_offloaded()) && std::ranges::all_of(kernels, takes_it)) return {};
  return name + " does not run in " + std::string(name_of(*problem.precision));
}

Application build_application(const config::Application& description, const FieldPath& path) {
  if (description.name().empty()) path.fail("an application needs a `name`");
  if (description.kernels().empty()) path.fail("an application needs `kernels`");
  if (description.ported_to().empty()) path.fail("an application needs `ported_to`, such as [\"cpu\", \"gpu\"]");
  if (description.serial_share() + description.io_share() >= 1)
    path.fail("`serial_share` and `io_share` must add to under 1");
  if (description.benchmark() && description.kernels_size() != 1) path.fail("a benchmark has one kernel");
  if (description.floor_exponent() > 0 && description.typical_size() == 0)
    path.fail("`floor_exponent` needs `typical_size`");
  Application app{
      .name = description.name(),
      .size_means = description.size_means(),
      .step_means = description.step_means(),
      .rate = static_cast<Application::Rate>(description.rate()),
      .precision = static_cast<Precision>(description.precision()),
      .ported_to = {description.ported_to().begin(), description.ported_to().end()},
      .serial_share = description.serial_share(),
      .io_share = description.io_share(),
      .floor = description.floor_s(),
      .floor_exponent = description.floor_exponent(),
      .typical_size = description.typical_size(),
      .footprint = description.footprint_bytes(),
      .footprint_exponent = description.footprint_exponent(),
      .power_share = description.power_share(),
      .is_benchmark = description.benchmark(),
      .basis = basis_of(description, {"kernels"}),
  };
  for (std::string& kind : app.ported_to) kind = lower(kind);
  for (int i = 0; i < description.kernels_size(); ++i) {
    app.kernels.push_back(build_kernel(description.kernels(i), (path / "kernels").element("", i)));
  }
  return app;
}

}  // namespace tercel
