#include "tools/probe/probing.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "base/units.h"

namespace tercel {
namespace {

/// Keeps only the kernels and sizes that `only` names, if it names any.
void restrict_to(const std::vector<std::string>& only, std::vector<ProbeKernel>& kernels) {
  if (only.empty()) return;
  std::vector<std::string> apps;
  for (ProbeKernel& kernel : kernels) {
    kernel.sizes.clear();
    if (std::ranges::count(apps, kernel.app) == 0) apps.push_back(kernel.app);
  }
  for (const std::string& item : only) {
    const auto parts = split(item, '=');
    if (std::ranges::count(apps, parts[0]) == 0) throw InputError("--only", unknown_name("kernel", parts[0], apps));
    const double most = parts[0] == "gemm" ? 32768 : 1 << 30;
    const double size = parts.size() == 2 ? to_number(parts[1]).value_or(0) : 0;
    if (size < 2 || size > most)
      throw InputError("--only", fmt::format("write {}=SIZE, from 2 to {}", parts[0], readable(most)));
    for (ProbeKernel& kernel : kernels) {
      if (kernel.app == parts[0]) kernel.sizes.push_back(static_cast<double>(static_cast<size_t>(size)));
    }
  }
}

/// The least time of each kernel and size, over rounds that are far enough apart to outlast a disturbance.
std::vector<double> time_in_rounds(const std::vector<ProbeKernel>& kernels) {
  constexpr int kRounds = 4;
  std::vector<double> times;
  for (int round = 0; round < kRounds; ++round) {
    size_t index = 0;
    for (const ProbeKernel& kernel : kernels) {
      for (const double size : kernel.sizes) {
        const double seconds = kernel.time(static_cast<size_t>(size));
        if (round == 0) times.push_back(seconds);
        times[index] = std::min(times[index], seconds);
        ++index;
      }
    }
  }
  return times;
}

std::string device_text(const std::string& name, const Probe& probe, double triad) {
  constexpr double kTriadShareOfPeak = 0.8;
  return fmt::format(
      "name: \"{}\"\n{}bandwidth_gb_s: {:.4g}\ncite {{ of: \"bandwidth_gb_s\" basis: DERIVED source: \"its triad, as "
      "80% of peak\" }}\n",
      name, probe.device, triad / kTriadShareOfPeak);
}

void probe_into(const std::vector<std::string>& arguments, Probe probe) {
  constexpr std::string_view kHeader = "app,precision,device,devices,size,seconds\n";
  const std::string& name = arguments.at(1);
  const bool is_json = arguments.at(2) == "json";
  const std::vector<std::string> only(arguments.begin() + 3, arguments.end());
  restrict_to(only, probe.kernels);
  refuse_to_replace(arguments[0] + "/measurements.csv", kHeader);
  refuse_to_replace(arguments[0] + "/models.textproto", "its triad, as");
  OutputFolder folder(arguments[0]);
  OutputFile& measurements = folder.add("measurements.csv");
  measurements.write(kHeader);
  if (!is_json) fmt::print("Timing {}, which takes a minute or so.\n", name);
  std::fflush(stdout);
  const std::vector<double> times = time_in_rounds(probe.kernels);
  double triad = 0;
  int count = 0;
  for (const ProbeKernel& kernel : probe.kernels) {
    for (const double size : kernel.sizes) {
      const double seconds = times[count];
      if (kernel.app == "stream") triad = 24 * size / seconds / kGiga;
      measurements.write(fmt::format("{},{},{},1,{:.0f},{:.6g}\n", kernel.app, kernel.precision, name, size, seconds));
      if (!is_json)
        fmt::print("  {:<8} {}  {:>13}  {}\n", kernel.app, kernel.precision, readable(size), readable_seconds(seconds));
      ++count;
    }
  }
  if (only.empty()) folder.add("models.textproto").write("devices {\n" + device_text(name, probe, triad) + "}\n");
  folder.commit();
  if (is_json) return fmt::print("{{\"device\": \"{}\", \"measurements\": {}, \"findings\": []}}\n", name, count);
  fmt::print("Wrote {} of {} to {}\n", counted(count, "timing"), name, arguments[0]);
}

}  // namespace

double best_seconds(const std::function<void()>& call) {
  constexpr double kSecondsToSpend = 0.2;
  constexpr size_t kFewestCalls = 3;
  call();
  std::vector<double> times;
  for (double spent = 0; spent < kSecondsToSpend || times.size() < kFewestCalls; spent += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    call();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return std::ranges::min(times);
}

int run_probe(int argc, char** argv, const std::function<Probe()>& open) {
  try {
    if (argc < 4) throw InputError("this program is started by `tercel probe`");
    probe_into({argv + 1, argv + argc}, open());
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace tercel
