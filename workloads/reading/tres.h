#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/trace.h"

namespace tercel {

/// One of sacct's lists, such as `cpu=4,gres/gpu:a100=1,gres/gpu=1,mem=32G,node=1`, into which it points.
struct Tres {
  /// Of accelerator.
  struct Kind {
    std::string_view name;
    double total = 0;
    double typed = 0;
    std::vector<std::string_view> models;
    /// Empty unless all are of one.
    [[nodiscard]] std::string_view only_model() const { return models.size() == 1 && typed >= total ? models[0] : ""; }
  };

  Tres(std::string_view list, Wording wording);

  /// Takes the memory, and the accelerators of the kinds that it asks for, of an allocation that had more. True if it
  /// had more of anything.
  bool raise_to(const Tres& given);
  /// As `parse_gres` reads them.
  [[nodiscard]] std::string gres() const;

  std::string_view cpus;
  std::string_view memory;
  std::string_view nodes;
  std::string_view billing;
  std::vector<Kind> kinds;
  /// For `Ask::counted`. An allocation's typed accelerators are there too.
  std::string counted;

 private:
  void add(std::string_view name, std::string_view amount, Wording wording);
};

}  // namespace tercel
