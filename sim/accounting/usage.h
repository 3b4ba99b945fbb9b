#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "sim/engine/requests.h"

namespace tercel {

/// An allocation, totalled by node type: what tariffs and power models read.
struct Usage {  // NOLINT(bugprone-exception-escape): it mistakes small_vector's move for one that throws
  struct Part {
    int node_type = 0;
    int nodes = 0;
    Totals held{};
    /// Less than `held` where a job takes whole nodes but asked for fewer of their accelerators.
    Totals asked{};
    /// Each of its GPUs over the mean on those nodes, where they are slices of several sizes.
    double gpu_size = 1;
  };
  int partition = 0;
  int qos = 0;
  int nodes = 0;
  /// As the shape has them, which must outlive this.
  std::span<const double> counted;
  bool states_models = false;
  boost::container::small_vector<Part, 2> parts;
  bool holds_shards = false;

  [[nodiscard]] double held(int resource) const;
};

/// Requires that `nodes` is sorted.
Usage usage_of(const Platform& platform, const Shape& shape, std::span<const NodeId> nodes);
/// The same for an attempt, whose parts may be unequal.
Usage usage_of(const Platform& platform, const Shape& shape, const Attempt& attempt);
/// Before its nodes are known: its usage on the first type of node that it could get, and on each.
Usage first_usage(const Platform& platform, const Shape& shape);
std::vector<Usage> possible_usages(const Platform& platform, const Shape& shape);

/// The usage of a job that holds `held` on one node of that type.
inline Usage usage_of_part(int partition, int node_type, const Totals& held) {
  return {.partition = partition, .nodes = 1, .parts = {{node_type, 1, held, held}}};
}

/// The nodes' worth that a part holds, by its largest share of them.
double node_share(const Platform& platform, const Usage::Part& part);

}  // namespace tercel
