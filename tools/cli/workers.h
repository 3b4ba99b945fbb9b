#pragma once

#include "sim/studies/runner.h"

namespace tercel {

/// Forks workers for each batch, which so share what the parent has read. Each dies with the parent, however that ends.
class Workers : public Executor {
 public:
  /// 0 is one for each processor that this process may use.
  explicit Workers(size_t count);

  void run(const std::string& label, size_t tasks, const std::function<std::string(size_t)>& work,
           const Done& done) override;
  void warn(const std::string& text) override;

 private:
  size_t count_;
};

}  // namespace tercel
