#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/results/work.h"

namespace tercel {

/// What becomes of work of no known application on other hardware, by `UnknownWork`.
inline constexpr std::array kUnknownWorkPhrases{"is scaled by memory bandwidth", "is scaled by arithmetic rate",
                                                "keeps its time"};

inline constexpr std::string_view kSyntheticNote = "The jobs are synthetic, not a site's history.";
inline constexpr std::string_view kClairvoyanceNote =
    "Clairvoyant: the scheduler knew true run times, as no real one does, so this is only a bound.";

/// What a reader must know before trusting a run's figures: jobs left out, then things assumed.
std::vector<std::string> notes_on(const Run& run, const WorkAccount& work);

}  // namespace tercel
