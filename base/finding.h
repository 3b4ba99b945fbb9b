#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tercel {

enum class Severity : uint8_t {
  /// Background.
  kNote,
  /// The answer may turn on it.
  kWarning,
  /// The question cannot be answered from this input.
  kStop,
};

/// Something that a reader must know about a result. It has no words: tools/report/finding_sentences.cpp gives each
/// code its sentence, which also shows what its figures and names are.
struct Finding {
  /// Stored traces and study folders hold these numbers, so a new code goes at the end of its group.
  enum class Code : uint16_t {
    /// A sentence that an earlier version stored.
    kStoredNote = 0,
    kOtherVersion,

    // The trace.
    kSynthetic = 100,
    kRowsDropped,
    kRowsRepaired,
    kColumnsUnused,
    kNoTimeZone,
    kLimitsNotInSeconds,
    kAttemptsNotReplayed,
    kJobsStillRunning,
    kHeterogeneousJobs,
    kDependenciesMissing,
    kTelemetryUnmatched,
    kTagRuleUnused,
    kApplicationsUnknown,
    kCheckpoints,
    kResampled,
    kLoadChanged,
    kArrivalsCompressed,
    kFeedback,
    kStrayJobs,
    kGapsClosed,
    kIdleGpus,
    kManyRowsDropped,
    kGpusNotRecorded,
    kNotCollected,
    kPrivateData,
    kNoHistory,
    kTelemetryPeaks,
    kTelemetryImpossible,
    kRemedyApplied,
    kSeveralClusters,
    kFilesUnrelated,
    kRunTimesInDays,

    // One replay or bill.
    kJobsRejected = 200,
    kJobsNeverStarted,
    kJobsAssumed,
    kJobsStayed,
    kMappingUnused,
    kRerouteUnused,
    kRestrictionUnused,
    kWindow,
    kUnknownWork,
    kKeptLength,
    kWorkNotRun,
    kPowerCap,
    kNoContention,
    kContention,
    kOpening,
    kOpeningLacksRoom,
    kEarlierUsageAssumed,
    kNotModelled,
    kNoUsers,
    kNoAccounts,
    kAssociationsMissing,
    kBudgetsFull,
    kOverruns,
    kNoStarts,
    kNodesUnreachable,
    kUnevenArrivals,
    kNoTimeLimit,
    kClairvoyant,
    kNoUserToPredictFrom,
    kNoPartition,
    kPoolEnergy,
    kGroupEmpty,
    kOnlySlurmHeeds,
    kJobsExcused,
    kBillingDiffers,
    kPartlyCollected,
    kPowerSaving,
    kFriction,
    kLoadsChanged,
    kNodesRetired,
    kEarlierJobsLeftOut,
    kDevicesMatched,
    kWorkTagged,
    kWorthTagging,
    kMayNeedFp64,
    kTimingsUsed,
    kTimingsUnmatched,
    kTimingsUnused,
    kSiteSpeed,
    kSiteSpeedDoubted,
    kOriginsDrawn,
    kLacksFastFp64,
    kNeedsFp64,
    kTimingColumnsUnused,
    kUsersAdapted,
    kNewPartitionTaken,
    kNewPartitionUnused,
    kJobsSuspended,
    kCodesDrawn,
    kPartitionRenamed,
    kPartitionGone,

    // A back-test.
    kBacktestClose = 300,
    kBacktestFair,
    kBacktestPoor,
    kBacktestTooFewJobs,
    kBacktestHardlyQueued,
    kErrorsCancel,
    kJobsLeftOut,
    kAgainstFcfs,
    kTimerPhases,
    kWeakGroup,
    kUsualCauses,
    kTariffUnchecked,
    kTariffAgrees,
    kTariffDiffers,
    kBillCompared,
    kRecordedHardwareOnly,
    kFurthestOff,
    kFitsDiffer,
    kSeenInLearning,
    kBacktestOnlyFitted,

    // Any study.
    kTooFewJobs = 400,
    kTraceTooShort,
    kJobsTooLong,
    kOneReplicate,
    kSiteFailsBacktest,
    kSiteBacktested,
    kResamplesUnlike,
    kStandInDevices,
    kVariantsFailed,
    kVariantsLoseWork,
    kWorkNeverRan,
    kQueuesGrow,
    kUnmodelledDifference,
    kVariantsLackAccounts,
    kPlatformEditsLost,
    kSiteNotBacktested,
    kSiteLearned,
    kChoiceHolds,
    kChoiceTurnsOnDemand,
    kNoFeedback,
    kDemandNotVaried,
    kGrowthLearned,
    kSiteUntested,
    kSpeedsDrawn,
    kTargetEmpty,
    kTargetUnsure,
    kBacktestDrifted,
    kSiteFileKept,
    kNamesGone,

    // A price.
    kNoJobRunsOnBoth = 500,
    kFewReplicatesRunOnBoth,
    kNoBilledHours,
    kCostNotRecovered,
    kCostPartlyRecovered,
    kRatioNotReplayed,
    kQueuesNeverBalance,
    kIntervalCut,
    kGoalHasNoAnswer,
    kCannotDeploy,
    kApplicationsGuessed,
    kOtherNodePrice,
    kPriceLosesWork,
    kBilledZero,
    kGoalMissed,
    kHardlyUsed,
    kCheaperWay,
    kRiseNotCapped,
    kDiscountKept,
    kBudgetsRunOut,
    kRevenueMissed,
    kGpuTypesUnnamed,
    kFreeAccountsCharged,

    // A purchase.
    kDemandIsMet = 600,
    kNoOfferFeasible,
    kLeaderUnsure,
    kLeadersTie,
    kLeaderDoesLess,
    kTurnsOnUnknownWork,
    kTurnsOnTimeouts,
    kFixedLengthWork,
    kNewNodesIdle,
    kPricesEstimated,
    kPowerGuessed,
    kTimingUnused,
    kTimingTrusted,
    kTimingSkipsOwnDevice,
    kNoFamily,
    kLittleBandwidth,
    kOddPrice,
    kOddEnergyPrice,
    kLeaderFallsShort,
    kOnlyWaitsBought,
    kBuysAndRents,
    kQuoteColumnsUnused,
    kPriceDated,
    kNetworkShareAssumed,
    kQuotedDevice,

    // Why an offer is ruled out, and remarks on its scores.
    kCardsDoNotFit = 700,
    kLacksPrecision,
    kNotPorted,
    kCannotRun,
    kOverCapital,
    kOverLifetimeCost,
    kRentOverCapital,
    kOverPower,
    kOverHeat,
    kOverRacks,
    kNodeOverRack,
    kReplayFailed,
    kRejectsWork,
    kAddsNoWork,
    kBenchmarkUntimed,
    kBenchmarkCannotRun,
    kSlowerThanReference,
    kMissesTarget,
    kOverYearlyBudget,

    // What a log shows that a site file does not.
    kPartitionsMissing = 800,
    kHostsMissing,
    kHostsUnused,
    kNodesHoldMore,
    kLimitsRunLonger,
    kWeightsDiffer,
    kCapacityDiffers,
    kCapFound,
    kOwnCapsFound,
    kOutagesFound,
    kHoldsFound,
    kTryLearning,
    kCapsAlike,

    // Learning a site.
    kLearnedGrade = 900,
    kNoBetterThan,
    kLearnedAsPool,
    kWeightsUnsolved,
    kOutagesUndated,
    kEarlierCapacity,
    kLowerBounds,

    // Sizing and audits.
    kTargetOutOfReach = 1000,
    kWidestJobsBind,
    kNoUsageData,
    kNoNodeLists,
    kNodesInferred,
    kLatestJobsReplayed,
    kSizedThriftily,
    kAllJobsFailed,
    kQuotesNotInDollars,
  };

  Code code = Code::kStoredNote;
  Severity severity = Severity::kNote;
  std::vector<double> figures;
  /// The user's own text, such as a variant's name, or the reason that a job or a file was refused.
  std::vector<std::string> names;

  bool operator==(const Finding&) const = default;
};

/// In the order in which they were found.
class Findings : public std::vector<Finding> {
 public:
  using Code = Finding::Code;
  using vector::vector;

  void note(Code code, std::vector<double> figures = {}, std::vector<std::string> names = {}) {
    add({code, Severity::kNote, std::move(figures), std::move(names)});
  }
  void warn(Code code, std::vector<double> figures = {}, std::vector<std::string> names = {}) {
    add({code, Severity::kWarning, std::move(figures), std::move(names)});
  }
  /// One that it has already is not added again.
  void add(Finding finding) {
    if (std::ranges::find(*this, finding) == end()) push_back(std::move(finding));
  }
  void add(const Findings& more) {
    for (const Finding& finding : more) add(finding);
  }

  [[nodiscard]] bool has(Code code) const { return std::ranges::count(*this, code, &Finding::code) > 0; }
  [[nodiscard]] bool has(Severity severity) const {
    return std::ranges::count(*this, severity, &Finding::severity) > 0;
  }
};

}  // namespace tercel
