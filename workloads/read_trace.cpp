#include "workloads/read_trace.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workloads/formats.h"

namespace tercel {

Trace read_trace(const std::string& path, Sizes sizes) {
  constexpr size_t kLongestPreamble = 1000;
  InputFile file(path);
  std::vector<std::string> preamble;
  while (const auto line = file.next_line()) {
    for (const TraceFormat& format : {swf_format(), sacct_format(), csv_format()}) {
      if (!format.opens_with(*line)) continue;
      Trace trace = format.read(file, *line, preamble, sizes);
      trace.hash = file.hash();
      return trace;
    }
    if (!trim(*line).empty()) preamble.emplace_back(line->substr(0, 1000));
    if (preamble.size() > kLongestPreamble) break;
  }
  if (preamble.empty()) throw InputError(file.name(), "the file is empty");
  if (std::ranges::all_of(preamble, [](const std::string& line) { return line.starts_with(';'); })) {
    throw InputError(file.name(), "the file has no jobs");
  }
  throw InputError(file.name(),
                   "is in a format that Tercel does not read; it reads `sacct -P`, SWF, and CSV with a header such as "
                   "`submit,runtime,nodes`");
}

}  // namespace tercel
