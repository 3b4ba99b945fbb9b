#pragma once

#include "sim/studies/runner.h"

namespace tercel {

/// Forks workers for each batch, which so share what the parent has read. Each dies with the parent, however that ends.
class Workers : public Executor {
 public:
  /// 0 is one for each processor that this process may use.
  explicit Workers(size_t count);

  void run(const Batch& batch) override;
  /// Only these of its tasks.
  void run_part(const Batch& batch, const std::vector<size_t>& tasks, bool is_shared) const;
  void warn(const std::string& text) override;

 private:
  size_t count_;
};

}  // namespace tercel
