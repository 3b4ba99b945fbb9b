#pragma once

#include "tools/cli/model_setup.h"

namespace tercel {

/// `advise` for an offloading code and a `--device`: the task sizes from which offloading pays.
void advise_offload(const ModelOptions& options, const Application& app, ModelSetup& setup);

}  // namespace tercel
