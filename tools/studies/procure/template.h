#pragma once

#include "tools/studies/study_template.h"

namespace tercel {

/// A study with two offers; or example quotes, if the options name a spreadsheet.
void write_procure_template(const StudyOptions& options);

}  // namespace tercel
