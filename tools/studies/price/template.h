#pragma once

#include "tools/studies/study_template.h"

namespace tercel {

/// A study of two resources, which it chooses.
void write_price_template(const StudyOptions& options);

}  // namespace tercel
