#pragma once

#include <string>

#include "sim/scenario/scenario_sources.h"

namespace tercel {

struct RunOptions {
  ScenarioSources sources;
  /// Empty for no files.
  std::string out;
  bool json = false;
};
void run_command(const RunOptions& options);
void bill_command(const RunOptions& options);

struct GenerateOptions {
  std::string profile;
  size_t jobs = 10000;
  uint32_t seed = 1;
  std::vector<std::string> settings;
  std::string out;
  bool json = false;
};
void generate_command(const GenerateOptions& options);

struct CatalogueOptions {
  /// "platforms", "device" and so on; empty for any.
  std::string kind;
  std::string name;
  bool json = false;
};
void list_command(const CatalogueOptions& options);
void show_command(CatalogueOptions options);

}  // namespace tercel
