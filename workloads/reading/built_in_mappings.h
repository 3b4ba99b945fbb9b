#pragma once

#include "base/embedded.h"

namespace tercel {

EmbeddedFiles built_in_mappings();

}  // namespace tercel
