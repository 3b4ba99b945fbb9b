#pragma once

#include "sim/projection/priced_resource.h"
#include "sim/scenario/study.pb.h"

namespace tercel {

/// The charge for an hour of one unit, in a whole node of the resource's first partition, before any truncation.
double hourly_price(const Platform& platform, const PricedResource& resource);
double price_ratio(const Platform& platform, const Response& response);

/// Whether its tariff is only what `TRESBillingWeights` can say.
bool has_only_slurm_weights(const config::Tariff& tariff);

/// Multiplies the priced resource's charges. `platform` is built from `description`. Under Slurm's weights it scales
/// those of partitions that have nothing else, and elsewhere moves the accelerator's alone; a price that this cannot
/// reach is an InputError.
void reprice(const Platform& platform, const Response& response, double factor, config::Platform& description);

/// Turns today's tariff into a candidate's, times `scale`.
void adopt(const config::Price::Candidate& candidate, double scale, config::Tariff& tariff);

/// To six digits, and never down: Slurm truncates, so a whole node must not fall a hair short of a whole number.
double printable_weight(double weight);

}  // namespace tercel
