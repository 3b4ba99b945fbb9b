#include "tools/report/finding_sentences.h"

namespace tercel {

Sentence sentence_for(Finding::Code code) {
  using enum Finding::Code;
  switch (code) {
    case kStoredNote:
      return {"stored_note", "{a}"};
    case kOtherVersion:
      return {"other_version", "These results were made by Tercel {a}. For this version's, choose another --out."};
    case kSynthetic:
      return {"synthetic", "The jobs are synthetic, not a site's history."};
    case kRowsDropped:
      return {"rows_dropped", "{0 row} dropped: {a} [{b}]"};
    case kRowsRepaired:
      return {"rows_repaired", "{0 row} used, though {a} [{b}]"};
    case kColumnsUnused:
      return {"columns_unused", "Columns not used: {list}."};
    case kNoTimeZone:
      return {"no_time_zone",
              "Times have no zone and are taken as written; --timezone settles any change of daylight saving."};
    case kLimitsNotInSeconds:
      return {"limits_not_in_seconds",
              "Many jobs ran for over twice their limit. If the limits are not in seconds, give their column a `scale` "
              "with --mapping."};
    case kRunTimesInDays:
      return {"run_times_in_days",
              "The run times are all a few seconds at most, with long fractions, like a spreadsheet's fractions of a "
              "day. If they are days, head the column `runtime_days`, or give it a `scale` of 86400 with --mapping."};
    case kSeveralClusters:
      return {"several_clusters",
              "The jobs are of several clusters, such as {A} and {B}, and are taken as one workload. Unless that is "
              "meant, give the log of one."};
    case kFilesUnrelated:
      return {"files_unrelated",
              "{A} and {B} may be of different clusters, since they {0 cover the same time and share no job|give one "
              "id to jobs of different users|have no user or partition in common}. They are taken as one workload. "
              "Unless that is meant, give the logs of one."};
    case kAttemptsNotReplayed:
      return {"attempts_not_replayed",
              "Not replayed: {0 attempt} before a requeue that was no preemption, with {1 %} of the trace's "
              "core-hours."};
    case kJobsStillRunning:
      return {"jobs_still_running",
              "{0 job} had not ended when the trace was taken; a replay or bill takes the time so far for the whole."};
    case kHeterogeneousJobs:
      return {"heterogeneous_jobs",
              "{0 component} of heterogeneous jobs may start apart, though Slurm would start them together."};
    case kDependenciesMissing:
      return {"dependencies_missing", "{0 job} that others depend on, but that the trace lacks, counted as done."};
    case kTelemetryUnmatched:
      return {"telemetry_unmatched", "{0 row} of {1} in the telemetry matched no job; the first is line {2}."};
    case kTagRuleUnused:
      return {"tag_rule_unused", "No job was tagged by the rule `{a}`."};
    case kApplicationsUnknown:
      return {"applications_unknown",
              "Nothing is known of {some}, so that is unknown work. Timings of it can be given with --timings."};
    case kCheckpoints:
      return {"checkpoints", "{0 job} taken to save a checkpoint every {1 time}."};
    case kResampled:
      return {"resampled", "The jobs are resampled by user, in periods of {0 time}."};
    case kLoadChanged:
      return {"load_changed", "Demand is {0} times the trace's, by {1 leaving out some|adding copies of its} users."};
    case kArrivalsCompressed:
      return {"arrivals_compressed", "The jobs arrive {0} times as fast as they did."};
    case kFeedback:
      return {"feedback",
              "With feedback, users submitted {0 time} {1 earlier|later} on average, so compare throughput as well as "
              "waits{2 . The trace has no starts, so think times assume that no job had waited|}."};
    case kStrayJobs:
      return {"stray_jobs",
              "Left out: {0 stray job} far before or after the rest, such as job {a}. The trace would otherwise be {1 "
              "time} longer, and nearly empty for that time. If they belong, set `workload.keep_gaps`."};
    case kGapsClosed:
      return {"gaps_closed",
              "The trace has {0 gap} with almost no jobs, as between two dumps; the first begins {2 time} into it. "
              "That time, {1 time} in all, is left out. If the site really stood idle, set `workload.keep_gaps`."};
    case kIdleGpus:
      return {"idle_gpus",
              "The GPUs are mostly idle: telemetry, which covers {1 %} of the GPU-hours, shows them busy for {0 %} of "
              "the time that jobs held them. Holding a GPU is not needing one, so find out why before buying or "
              "pricing GPUs on this demand."};
    case kManyRowsDropped:
      return {"many_rows_dropped",
              "{0 %} of the trace's jobs could not be read, so demand is understated. `tercel inspect` says why."};
    case kGpusNotRecorded:
      return {"gpus_not_recorded",
              "The site has GPUs, but its AccountingStorageTRES lacks gres/gpu, so the history does not say which jobs "
              "held them. GPU-hours, and the waits and bills of GPU jobs, are then wrong. Add gres/gpu to "
              "AccountingStorageTRES and record some weeks, or give the trace a `gpus` column."};
    case kNotCollected:
      return {"not_collected", "Slurm did not give {a}: {b}"};
    case kPrivateData:
      return {"private_data",
              "The site's PrivateData hides these from you: {list}. Ask an operator to run `tercel collect`."};
    case kNoHistory:
      return {"no_history",
              "The folder has no jobs. Try an earlier --from, and check that `sacct --allusers` shows some."};
    case kTelemetryPeaks:
      return {"telemetry_peaks",
              "Slurm's `gres/gpuutil` is each task's peak, so the GPUs were at most as busy as it says. Jobstats and "
              "DCGM give true means."};
    case kTelemetryImpossible:
      return {"telemetry_impossible", "{0 report} of DCGM's gave a utilisation above 100%, which is not used."};
    case kJobsRejected:
      return {"jobs_rejected", "{0 job} rejected: {a} [job {b}]"};
    case kJobsNeverStarted:
      return {"jobs_never_started", "{0 job} never started: {a} [job {b}]"};
    case kJobsAssumed:
      return {"jobs_assumed", "{0 job} {a} [job {b}]"};
    case kJobsStayed:
      return {"jobs_stayed", "{0 job} could not move: {a} [job {b}]"};
    case kMappingUnused:
      return {"mapping_unused", "No job is in partition {A}, which is mapped."};
    case kRerouteUnused:
      return {"reroute_unused", "No job matches the reroute {A}."};
    case kRestrictionUnused:
      return {"restriction_unused", "No job matches the restriction {A}."};
    case kWindow:
      return {
          "window",
          "Metrics leave out the warm-up and the drain: they cover the {0 time} that begin {1 time} into the replay."};
    case kUnknownWork:
      return {"unknown_work",
              "Unknown work {0 rule}{0 , which is an assumption|, which is an assumption|, which is an assumption|}. "
              "`tercel speedup` shows how far off that may be between two devices."};
    case kKeptLength:
      return {"kept_length", "{0 job} that timed out, were cancelled or were interactive kept their length."};
    case kWorkNotRun:
      return {"work_not_run", "{0 %} of the work did not run, which flatters the waits, charges and energy."};
    case kPowerCap:
      return {"power_cap", "Waits include those for the power cap of {0} kW."};
    case kNoContention:
      return {"no_contention",
              "Contention changed no job's time: no link was over its capacity, or only as when recorded."};
    case kContention:
      return {"contention", "Contention changed the time of {0 job}, by {1} h in all."};
    case kOpening:
      return {"opening", "The replay opens with {0 job} running; {1} had ended, and count only as past usage."};
    case kOpeningLacksRoom:
      return {"opening_lacks_room", "{0 job} that were running then found no room, and wait."};
    case kEarlierUsageAssumed:
      return {"earlier_usage_assumed",
              "Fair-share takes each user's usage before the trace to have been at their mean rate within it."};
    case kNotModelled:
      return {"not_modelled", "Not modelled: {list}."};
    case kNoUsers:
      return {"no_users", "The jobs have no users or accounts, so neither fair-share nor their limits can act."};
    case kNoAccounts:
      return {"no_accounts",
              "No accounts are described, so fair-share gives each account, and each user in it, an equal share."};
    case kAssociationsMissing:
      return {"associations_missing",
              "The site's accounts lack {0 association} of the trace's; each has one share, and no limits of its own."};
    case kBudgetsFull:
      return {"budgets_full", "Budgets are full when the trace begins; give what had been `spent` if they were not."};
    case kOverruns:
      return {"overruns", "{0 job} ran for over twice the limit; a bare limit is seconds, not minutes."};
    case kNoStarts:
      return {"no_starts", "{0 job} had no start, or one before submission, and so no wait."};
    case kNodesUnreachable:
      return {"nodes_unreachable", "The platform has {0 node} outside every partition, which no job can use."};
    case kUnevenArrivals:
      return {"uneven_arrivals",
              "90% of the jobs arrive within {0 time} of the replay's {1 time}, so its utilisation and idle energy are "
              "not those of a usual day."};
    case kNoTimeLimit:
      return {"no_time_limit",
              "{0 job} gave no time limit; each is assumed to be {1 the next of 1, 4, 12, 24, 48, 96 or 240 h from its "
              "run time|its run time|its partition's}."};
    case kClairvoyant:
      return {"clairvoyant",
              "Clairvoyant: the scheduler knew true run times, as no real one does, so this is only a bound."};
    case kNoUserToPredictFrom:
      return {"no_user_to_predict_from", "{0 job} had no user to predict from, and so kept their limits as estimates."};
    case kNoPartition:
      return {"no_partition", "{0 job} named no partition; each went to the first default one that admits it."};
    case kPoolEnergy:
      return {"pool_energy", "A pool's energy rests on an assumed power for each processor."};
    case kGroupEmpty:
      return {"group_empty", "No job is in the group {A}."};
    case kOnlySlurmHeeds:
      return {"only_slurm_heeds", "This scheduler leaves out these of the site's rules, which `slurm` heeds: {list}."};
    case kJobsExcused:
      return {"jobs_excused",
              "{0 job} really ran, and so {1 is|are} let through, though the site as it is described would refuse {1 "
              "it|them}: {a} [job {b}]. If that is a change which you are trying, give the site as it was as "
              "--recorded-on."};
    case kBillingDiffers:
      return {"billing_differs",
              "This bill is by the weights that the site has now. For {0 job} Slurm itself recorded another billing, "
              "such as job {a}, and by its records the bill would be {1} in place of {2}."};
    case kPartlyCollected:
      return {"partly_collected", "`tercel collect` was not allowed to see these, so the replay lacks them: {list}."};
    case kPowerSaving:
      return {"power_saving",
              "Idle nodes are powered down, which saves {0} kWh. A job waits up to {1 time} for one to boot; set "
              "`boot_time` to what it really takes."};
    case kBacktestClose:
      return {"backtest_close",
              "That is as close as two runs of Slurm itself: trust a what-if on this site where it moves the mean by "
              "more than {0 %}."};
    case kBacktestFair:
      return {"backtest_fair",
              "Use what-ifs on this site to rank options that differ by more than {0 %}, but not to promise a wait."};
    case kBacktestPoor:
      return {"backtest_poor",
              "Do not trust this site's what-ifs for waits: the replay misses something that decided them."};
    case kBacktestTooFewJobs:
      return {"backtest_too_few_jobs",
              "That is too few jobs to say how far what-ifs can be trusted; give a trace of at least {0}."};
    case kBacktestHardlyQueued:
      return {"backtest_hardly_queued", "Jobs hardly queued, so this says little of a what-if in which they would."};
    case kErrorsCancel:
      return {"errors_cancel",
              "Errors in partitions, sizes or weeks partly cancel in that mean; their sizes add up to {0 %} of it."};
    case kJobsLeftOut:
      return {"jobs_left_out",
              "{0 job} that really ran ({1 %}) never started in the replay, and are left out; the notes say why."};
    case kAgainstFcfs:
      return {"against_fcfs",
              "Plain FCFS gives {0 time} ({1 +%}){2 |, which is no worse, so this trace does not show that the site's "
              "policy is captured}."};
    case kTimerPhases:
      return {"timer_phases",
              "With Slurm's timers in {0} other phases, which no trace records, the replay's mean lies between {1 "
              "time} and {2 time}."};
    case kWeakGroup:
      return {"weak_group",
              "Do not rely on the waits of {0 partition |jobs of |the week from |}{a}: the replay gives {1 time}, and "
              "the record {2 time}."};
    case kUsualCauses:
      return {"usual_causes",
              "Usual causes: nodes that were down or reserved, a configuration that has changed, limits, budgets or "
              "shares that were not today's{0 |, and the settings that the notes list as not modelled}."};
    case kTariffUnchecked:
      return {"tariff_unchecked",
              "The tariff is not checked: the trace has no `billing` of Slurm's to hold it to, so the recorded bill is "
              "the tariff's own."};
    case kTariffAgrees:
      return {"tariff_agrees", "The tariff gives Slurm's own billing for {0} of {0} recorded allocations."};
    case kTariffDiffers:
      return {"tariff_differs",
              "Do not rely on bills: the tariff differs from Slurm's own billing for {0} of {1 allocation}, such as "
              "job {a}. Have its weights changed?"};
    case kBillCompared:
      return {"bill_compared",
              "The replay's bill differs from the recorded one by {0 +%}, and its utilisation is {1 %} for {2 %}."};
    case kRecordedHardwareOnly:
      return {"recorded_hardware_only",
              "This tests the scheduler and the tariff on the recorded hardware. It says nothing of run times on other "
              "hardware."};
    case kTooFewJobs:
      return {"too_few_jobs", "The study rests on only {0 job}, so a few of them can decide it. Give it at least {1}."};
    case kTraceTooShort:
      return {"trace_too_short",
              "The trace covers only {0 time}, which is too little to {2 stand for the site's usual work|tell its "
              "demand over years}. Give at least {1 time} of history."};
    case kJobsTooLong:
      return {"jobs_too_long",
              "Much of the work is in jobs of {0 time} or more, and the trace covers only {1 time}, so the machine has "
              "no time to fill. Give a trace at least five times as long as those jobs."};
    case kOneReplicate:
      return {"one_replicate", "With one replicate there are no intervals, and any difference may be noise."};
    case kSiteFailsBacktest:
      return {
          "site_fails_backtest",
          "This answer depends on waits, and the site fails its back-test: replayed as it is, its jobs queue for {0 "
          "time} on average, where the trace records {1 time}{2 |, and the errors in its partitions, sizes or weeks "
          "are larger}. Do not rely on the size of any wait here. `tercel backtest` shows where they differ."};
    case kSiteBacktested:
      return {"site_backtested",
              "Replayed as it is, the site's jobs queue for {0 time} on average, where the trace records {1 time}. A "
              "change in waits of under {2 %} is within that error or the scheduler's own noise."};
    case kResamplesUnlike:
      return {
          "resamples_unlike",
          "The resampled histories alone queue for {0 time} on average, and the recorded one for {1 time}, as happens "
          "where users hold back when the machine is full. Take the size of a wait from the recorded one."};
    case kStandInDevices:
      return {"stand_in_devices",
              "The site does not name some of its devices, so these stand in for them: {list}. Their speed, power and "
              "price are guesses, and so is whatever rests on those. Name them in the site file; for a slurm.conf, "
              "`tercel show slurm.conf` prints one."};
    case kVariantsFailed:
      return {"variants_failed", "Failed, in at least one replicate, and so cannot win: {rest}. {a}"};
    case kVariantsLoseWork:
      return {"variants_lose_work",
              "Up to {0 %} of the work is done in the baseline and never with {some}. That flatters the waits, so "
              "such a variant cannot win on them."};
    case kWorkNeverRan:
      return {"work_never_ran",
              "Up to {0 %} of the work never ran with {some}, which flatters the waits. `tercel run` says why."};
    case kQueuesGrow:
      return {"queues_grow",
              "A queue grew throughout with {some}, perhaps without bound, so the waits there depend on the length of "
              "the trace."};
    case kUnmodelledDifference:
      return {"unmodelled_difference",
              "The effect of {rest} cannot be given: the change from the baseline includes what is not modelled, "
              "namely {a}. Compare configurations that agree in that."};
    case kVariantsLackAccounts:
      return {"variants_lack_accounts",
              "The baseline has accounts, and the platform of {some} has none, so part of the change comes from losing "
              "them. Give the scenario `associations` and `qos`, which every platform then gets."};
    case kPlatformEditsLost:
      return {"platform_edits_lost",
              "The scenario sets these in its own platform, and {rest} replaced that platform and so lost them: {a}. "
              "Set them in the variants too, or in an axis."};
    case kSiteNotBacktested:
      return {"site_not_backtested", "This answer depends on waits, and the site could not be back-tested: {a}"};
    case kNoJobRunsOnBoth:
      return {"no_job_runs_on_both",
              "No job is known to run on both; tag some with applications that are ported to both."};
    case kFewReplicatesRunOnBoth:
      return {"few_replicates_run_on_both", "Only {0} of the {1} replicates have jobs that can run on both."};
    case kNoBilledHours:
      return {"no_billed_hours", "One of the two has no billed hours."};
    case kCostNotRecovered:
      return {"cost_not_recovered",
              "No price was found that recovers the cost: one of the two is not used, or budgets or demand cap its "
              "revenue."};
    case kCostPartlyRecovered:
      return {"cost_partly_recovered",
              "No price was found that just recovers the cost, as demand moves with it; {1} recovers {0 %}."};
    case kRatioNotReplayed:
      return {"ratio_not_replayed", "That ratio could not be replayed: {a}."};
    case kQueuesNeverBalance:
      return {"queues_never_balance",
              "The waits do not cross between ratios of {0} and {1}; {2 they are equal throughout|the priced "
              "resource's stay longer|the priced resource's stay shorter}."};
    case kIntervalCut:
      return {"interval_cut", "Its interval passes the range that was tried, and is cut to it."};
    case kGoalHasNoAnswer:
      return {"goal_has_no_answer",
              "No price meets the study's goal of {0 equal work|cost recovery|balanced queues|paying for energy}{1 . "
              "Choose another `goal`, or try other `ratios`|, so the answer is for cost recovery}."};
    case kCannotDeploy:
      return {"cannot_deploy", "That ratio cannot be deployed: {a}. The figures are for today's price."};
    case kApplicationsGuessed:
      return {"applications_guessed",
              "The ratio rests mostly on a guess at what the jobs run: for {0 %} of the hours the application is "
              "unknown, or drawn from a mixture."};
    case kOtherNodePrice:
      return {"other_node_price",
              "The ratios take one {a} to be of type {B}. Today one of type {C} costs {0} times as much."};
    case kPriceLosesWork:
      return {"price_loses_work",
              "At this price {0 %} of the work, which runs today, never does. Budgets may need raising too."};
    case kBilledZero:
      return {"billed_zero", "Slurm's truncation would bill some small jobs zero; see the lines to deploy."};
    case kDemandIsMet:
      return {"demand_is_met", "All the expected demand is met {0 by|even if nothing is bought, and by} {some}."};
    case kNoOfferFeasible:
      return {"no_offer_feasible", "No offer meets the limits. Raise them, or give other offers."};
    case kLeaderUnsure:
      return {"leader_unsure", "{A} is best in {0 %} of the draws, and {B} in {1 %}, so the two cannot be told apart."};
    case kLeaderFallsShort:
      return {"leader_falls_short",
              "{A} is best by the study's `objective`, but leaves {0 %} of the work undone. All the demand is met by "
              "{rest}."};
    case kOnlyWaitsBought:
      return {"only_waits_bought",
              "{A} costs {0 $} more than {B}, which does all the work too. That money buys only room to grow, and "
              "waits of {2 time} in place of {1 time}. Judge whether they are worth it."};
    case kLeadersTie:
      return {"leaders_tie", "{some} tie in work, waits, headroom and cost."};
    case kLeaderDoesLess:
      return {"leader_does_less", "{A} does only {0 %} of the work that the site does now."};
    case kTurnsOnUnknownWork:
      return {"turns_on_unknown_work",
              "The application of {0 %} of the work is unknown. If that work {1 rule}, {A} is better."};
    case kTurnsOnTimeouts:
      return {"turns_on_timeouts",
              "{0 %} of the work timed out. If such jobs {1 take as long on faster nodes|speed up on faster nodes, as "
              "chains of checkpointed runs do}, {A} is better. To settle it, set `projection.fixed_states`."};
    case kFixedLengthWork:
      return {"fixed_length_work",
              "{0 %} of the work timed out, was cancelled or was interactive, and is taken to be no shorter on faster "
              "nodes. `projection.fixed_states` changes that."};
    case kNewNodesIdle:
      return {"new_nodes_idle",
              "With {A}, the new nodes idle for {0 %} of the last year while jobs wait; {1 %} of the work can run "
              "there. Jobs may be kept off them by `joins`, `movers`, porting, their size, a time limit that they "
              "would pass there, or limits that do not grow."};
    case kPricesEstimated:
      return {"prices_estimated", "These prices are estimates, not quotes: {some}."};
    case kPowerGuessed:
      return {"power_guessed", "The power of {list} is a guess; give its `tdp_watts`."};
    case kTimingUnused:
      return {"timing_unused", "The timing of {a} in {B} changes no job, as none is tagged with it."};
    case kTimingTrusted:
      return {"timing_trusted",
              "The timing of {a} in {B} is taken on the vendor's word. Node for node, it is {0} times as fast as the "
              "site's own."};
    case kTimingSkipsOwnDevice:
      return {"timing_skips_own_device",
              "The timing of {a} in {B} does not change jobs that were recorded on {c}, which keep their times."};
    case kNoFamily:
      return {
          "no_family",
          "{a} has no `family`, so the site's codes are taken to run on it with no porting, and no measurement of its "
          "maker's other devices informs its speed. Give it one, such as \"nvidia\", or give the offer `needs_port`."};
    case kLittleBandwidth:
      return {"little_bandwidth",
              "{a} has very little memory bandwidth for its FP32 rate. The units are GB/s and TFLOP/s."};
    case kOddPrice:
      return {"odd_price",
              "{A} has a `price_usd` of {0}, where its parts suggest {1}. It is for one node, in dollars."};
    case kOddEnergyPrice:
      return {"odd_energy_price", "A kWh is taken to cost {0}. `price_per_kwh` is not in cents."};
    case kCardsDoNotFit:
      return {"cards_do_not_fit", "{a} does not fit, as {b}"};
    case kLacksPrecision:
      return {"lacks_precision", "{a} lacks {b}, which is required"};
    case kNotPorted:
      return {"not_ported", "{a}, which is required, is not ported to {b}"};
    case kCannotRun:
      return {"cannot_run", "{a} is required, but {b}"};
    case kOverCapital:
      return {"over_capital", "capital is {0 $}, over the limit of {1 $}"};
    case kOverLifetimeCost:
      return {"over_lifetime_cost", "lifetime cost is {0 $}, over the limit of {1 $}"};
    case kRentOverCapital:
      return {"rent_over_capital",
              "rent, which counts as capital unless `lifetime_cost` is limited, is {0 $}, over the limit of {1 $}"};
    case kOverPower:
      return {"over_power", "{2 added|total} {3 nameplate|modelled} power is {0 kW}, over the limit of {1 kW}"};
    case kOverHeat:
      return {"over_heat", "{2 added|total} heat is {0 kW}, over the limit of {1 kW}"};
    case kOverRacks:
      return {"over_racks", "{2 added|total} space is {0 rack}, over the limit of {1 rack}"};
    case kNodeOverRack:
      return {"node_over_rack", "one of its nodes is more than a rack can hold, power or cool"};
    case kReplayFailed:
      return {"replay_failed", "its replay failed: {a}"};
    case kRejectsWork:
      return {"rejects_work", "it rejects {0 %} of the work that was recorded on {a}"};
    case kAddsNoWork:
      return {"adds_no_work", "it adds no work, which `must_add_work` requires"};
    case kBenchmarkUntimed:
      return {"benchmark_untimed", "{a} is left out: it has neither a model nor a timing"};
    case kBenchmarkCannotRun:
      return {"benchmark_cannot_run", "{a} is left out: {b}"};
    case kSlowerThanReference:
      return {"slower_than_reference", "slower than the reference, which SSNI's rules forbid: {list}"};
    case kFriction:
      return {
          "friction",
          "Some jobs are held as the site's `holds` and `chains` say, however much room there is. That time counts as "
          "queued, and more nodes do not shorten it."};
    case kLoadsChanged:
      return {"loads_changed", "The demand of different jobs is multiplied by from {0} to {1}."};
    case kNodesRetired:
      return {"nodes_retired",
              "This is for the nodes that the site had at the end of its log. These types had left by then, and run "
              "nothing whatever their count: {some}."};
    case kEarlierJobsLeftOut:
      return {"earlier_jobs_left_out",
              "The site's size changed by over a tenth during its log, and demand moves with capacity. So this uses "
              "the jobs from {a} on, and leaves out {0 earlier job}."};
    case kDevicesMatched:
      return {"device_matched",
              "{A} is taken to be {b}{0 .|, the usual one of several; a site file can name another.}"};
    case kWorkTagged:
      return {"work_tagged", "The application is known for {0 %} of the {1 core-hours|GPU-hours}."};
    case kWorthTagging:
      return {"worth_tagging", "Knowing what {some} run{0 s|} would narrow the speed-ups most."};
    case kMayNeedFp64:
      return {
          "may_need_fp64",
          "{0 %} of the GPU-hours are unknown work that went from a GPU with fast FP64 to {a}, which lacks it. Any of "
          "it that needs FP64 would be several times slower than here. Tag that work, or time it there."};
    case kLacksFastFp64:
      return {"lacks_fast_fp64",
              "{a} has only {0} times the FP64 rate of {b}, so any of this work that needs FP64 would be far slower "
              "there than this says."};
    case kNeedsFp64:
      return {
          "needs_fp64",
          "This work needs FP64, which is slow on {a}. Few such runs are published, so time it there before you buy."};
    case kTimingColumnsUnused:
      return {"timing_columns_unused", "These columns of the timings were not used: {some}."};
    case kTimingsUsed:
      return {"timings_used", "By your timings, {0 job} of {a} on other hardware ran {1} times as fast."};
    case kTimingsUnmatched:
      return {"timings_unmatched", "A timing of {A} is not used: {b}."};
    case kTimingsUnused:
      return {"timings_unused",
              "The timings of {A} change no job, as none is tagged with it. A rule in `workload.tagging` can do that."};
    case kSiteSpeed:
      return {
          "site_speed",
          "By {3 job} that {4 user} repeated on both, {b} runs {6 unknown work|}{c} {0} times as fast as {a} does (80% "
          "interval {1} to {2}; published runs say {7}). {5 The scheduler chose their GPUs.|The users chose their "
          "GPUs, so only runs of steady length were compared.}"};
    case kSiteSpeedDoubted:
      return {
          "site_speed_doubted",
          "By {3 job} that {4 user} sent to both, {b} seems to run {6 unknown work|}{c} {0} times as fast as {a}. That "
          "is so far from the {7} of published runs that the jobs probably differed, so it is not used."};
    case kOriginsDrawn:
      return {"origins_drawn",
              "The trace does not say which hardware {0 job} ran on, so each was drawn one of its partition's node "
              "types, by their capacity. sacct's `NodeList` would tell."};
    case kSpeedsDrawn:
      return {
          "speeds_drawn",
          "The variants' hardware differs from what the jobs ran on, so in every variant, the baseline too, a job's "
          "time follows the node that it lands on. Each replicate after the first draws the speed-ups from their "
          "uncertainty, which the intervals therefore include."};
    case kBacktestOnlyFitted:
      return {"backtest_only_fitted",
              "Do not trust this site's what-ifs for waits: it was fitted to a log, and {0 did poorly|could not be "
              "tested} on the jobs that were kept back from that fit."};
    case kSiteUntested:
      return {"site_untested",
              "The site was learned from its log, but too few of the jobs that were kept back queued to test it. Do "
              "not rely on the size of any wait here."};
    case kCapsAlike:
      return {"caps_alike",
              "For the users of {some}, the log cannot tell a cap of {0} {1 running jobs|cores|GPUs} from one of {2} "
              "{3 running jobs|cores|GPUs}. Only the first is kept, so correct it if the site has the other."};
    case kFurthestOff:
      return {"furthest_off",
              "By {0 partition|size|week|week}, the largest part of the error, {1 %}, is in {0 partition |jobs of |the "
              "week from |}{a}: the replay gives {2 time}, and the record {3 time}."};
    case kFitsDiffer:
      return {"fits_differ",
              "The site has {0 fit} of its log, which give from {1 time} to {2 time}. This is the replay of the median "
              "one, {a}."};
    case kSeenInLearning:
      return {
          "seen_in_learning",
          "The site was learned from {0 jobs that this back-test scores|a log without dates, which may hold these "
          "jobs}, so agreement here does not show that it can forecast. Its error on jobs that were kept back is the "
          "better guide: {1 +%}."};
    case kSiteLearned:
      return {
          "site_learned",
          "The site was learned from its log, and its error in the mean wait of jobs that were kept back was {0 +%}. "
          "The replicates take its {1 fit} in turn, and the intervals of waits are widened by a factor of {2}{3 |. "
          "Do not rely on the size of any wait here}."};
    case kChoiceHolds:
      return {"choice_holds",
              "{A} is the best, or cannot be told from it, under {0 both|all three} scenarios of demand."};
    case kChoiceTurnsOnDemand:
      return {
          "choice_turns_on_demand",
          "The choice turns on how users answer the change. {A} is the best for the same jobs, but {0 |if users wait "
          "for their results|if demand follows capacity}, {B} is better."};
    case kNoFeedback:
      return {"no_feedback",
              "Users who wait for their results cannot be replayed {0 without the jobs' users, which the trace "
              "lacks|together with contention or `opens_at`}."};
    case kDemandNotVaried:
      return {
          "demand_not_varied",
          "Capacity changes here, and `vary_demand` is off. The figures are for the same jobs, and are no forecast: "
          "at real sites, demand has moved with capacity."};
    case kGrowthLearned:
      return {
          "growth_learned",
          "Over the {3 time} of the log, the work that was submitted changed by {0 +%} a year (80% interval: {1 +%} "
          "to {2 +%}). A purchase without a `growth` takes that, from 0 to 50%. A full machine hides growth, since "
          "users hold back."};
    case kPartitionsMissing:
      return {"partitions_missing", "The log has {0 job} in partitions that the platform lacks: {some}."};
    case kHostsMissing:
      return {"hosts_missing", "Jobs ran on {0 node} that the platform lacks: {a}."};
    case kHostsUnused:
      return {"hosts_unused", "No job of the log ran on {0 node} of the platform, which a replay does use: {a}."};
    case kNodesHoldMore:
      return {"nodes_hold_more", "A node of type {A} held {0} {2 cores|MiB} at once, and the platform gives it {1}."};
    case kLimitsRunLonger:
      return {"limits_run_longer",
              "In partition {A}, {0 job} ran with a limit of up to {1 time}, and the platform allows {2 time}."};
    case kWeightsDiffer:
      return {
          "weights_differ",
          "In partition {A}, the platform's weights miss the recorded billing of {0 %} of the jobs. The weights {b} "
          "give that of {1 %} of the latest."};
    case kCapacityDiffers:
      return {"capacity_differs",
              "At its fullest in a usual week the log has {0} {2 nodes|processors} in use, and the platform has {1}."};
    case kCapFound:
      return {
          "cap_found",
          "The log shows a cap of {0} {1 running jobs|cores|GPUs} for each user of {some}: {2 user} stayed at it for "
          "{3 time} in all, while more of their jobs waited and there was room."};
    case kOwnCapsFound:
      return {"own_caps_found", "The log shows {0 user} whose running jobs stop at a number of their own."};
    case kOutagesFound:
      return {"outages_found",
              "The log shows {0 outage} of the whole site, of {1 time} in all. The first began at {a}."};
    case kHoldsFound:
      return {"holds_found",
              "For {0 %} of the time queued, jobs waited although there was room. The log does not say why. Holds, "
              "dependencies, limits and room that was kept for a larger job can all cause that."};
    case kTryLearning:
      return {"try_learning",
              "`tercel learn`, with the same --platform and --trace, keeps what the platform gives, adds the caps, "
              "outages and holds that the log shows, and fits the rest."};
    case kLearnedGrade:
      return {
          "learned_grade",
          "{0 The site is close: use it for what-ifs, and allow for that error.|The site is fair: trust only large "
          "changes in waits.|The site is poor: do not trust the size of its waits. Its nodes and bills do not depend "
          "on this.|The site is untested: too few of the jobs that were kept back queued.}"};
    case kNoBetterThan:
      return {
          "no_better_than",
          "On the jobs that were kept back, learning did not beat {0 plain EASY|the past mean|plain EASY or the past "
          "mean}."};
    case kLearnedAsPool:
      return {"learned_as_pool",
              "The log does not name its jobs' nodes, so the site is a pool of {0 processor}, with no partitions. With "
              "`NodeList`, or a --platform, it would have nodes."};
    case kWeightsUnsolved:
      return {
          "weights_unsolved",
          "The best weights that were found for partition {A} give the recorded billing of only {0 %} of its latest "
          "jobs. They may have changed, or weigh licences. Check them before you price."};
    case kOutagesUndated:
      return {"outages_undated",
              "The log shows {0 outage} of the whole site, of {1 time} in all. It has no dates, so the site cannot say "
              "when."};
    case kEarlierCapacity:
      return {"earlier_capacity",
              "In its first {0 time} the log has much more or much less in use than later, as on another machine. The "
              "site is fitted to the rest."};
    case kLowerBounds:
      return {"lower_bounds",
              "A log shows only what jobs used. A node that ran no job is missing, and one that was never full seems "
              "smaller than it is. Check the nodes in the file, and name their CPUs."};
    case kRemedyApplied:
      return {"remedy_applied", "The remedy {a} changed {0 job}."};
    case kTargetEmpty:
      return {"target_empty", "The target {A} covers no job. Check its `jobs` and its `node_type`."};
    case kTargetUnsure:
      return {"target_unsure",
              "{A} meets the targets as expected, but has only a {0 %} chance of doing so in every year. More nodes "
              "would give a margin."};
    case kBuysAndRents:
      return {"buys_and_rents", "In {A}, the nodes that have a `price_usd` are bought, and the others are rented."};
    case kQuotesNotInDollars:
      return {
          "quotes_not_in_dollars",
          "The quotes are in {a}, and nothing is converted: read every $ here as {a}. Tercel's own prices for power, "
          "upkeep and parts are in US dollars, so give yours in {a}, or convert the quotes."};
    case kQuoteColumnsUnused:
      return {"quote_columns_unused", "These columns of the quotes were not used: {list}."};
    case kQuotedDevice:
      return {"quoted_device",
              "In the quotes, {A} is taken to be {b}{0 .|, the usual one of several. If it is another, write its whole "
              "name.}"};
    case kPriceDated:
      return {"price_dated", "The built-in price of {a} is {0 $}, which is from about its launch in {b}."};
    case kNetworkShareAssumed:
      return {"network_share_assumed",
              "Jobs on several nodes are assumed to spend {0 %} of their time sending messages, unless a kernel model "
              "says otherwise. The choice of a network rests on that. Measure it for your largest codes, and set "
              "`contention.unknown_network_share`."};
    case kMissesTarget:
      return {"misses_target",
              "in year {3}, only {0 %} of the {4 jobs|hours} start within {2 time}, against a target of {1 %}{5 | for "
              "}{a}"};
    case kOverYearlyBudget:
      return {"over_yearly_budget",
              "hardware and rent cost {0 $} in year {2}, over the {1 $} that the budget has then"};
    case kTargetOutOfReach:
      return {"target_out_of_reach",
              "No number of nodes meets the target{6 | for }{a} in year {0}. With {1 node}, which is more than the "
              "jobs could use at once, "
              "{2 %} of its {4 jobs|hours} start in time. The main cause of the rest, with {3 %} of them, is {5 that "
              "they are held by |that they are rejected: |that they wait for the scheduler's timers, or for nodes of "
              "other types}{b}."};
    case kWidestJobsBind:
      return {"widest_jobs_bind",
              "Fewer nodes would meet the target, but some of the jobs could not run on them at all."};
    case kSizedThriftily:
      return {
          "sized_thriftily",
          "These jobs are slow to replay, so each count is found to within 3%, and years whose demand lies close to "
          "others' are interpolated. Set `size.thorough` to replay them all."};
    case kNoUsageData:
      return {"no_usage_data",
              "The record does not say how much of their {0 cores|memory|GPUs} the jobs used. Give that with "
              "--telemetry, or "
              "from Slurm dump {0 `TotalCPU`|`MaxRSS` and `NTasks`|`TRESUsageInTot`} with the steps."};
    case kAllJobsFailed:
      return {"all_jobs_failed", "Nearly every job of the record is marked as failed, so its states are not believed."};
    case kNoNodeLists:
      return {
          "no_node_lists",
          "Only {0 %} of the jobs have a start and a `NodeList`, so stranded GPUs and idle nodes cannot be counted."};
    case kNodesInferred:
      return {"nodes_inferred",
              "The size of {0 node} is taken from the most that jobs held there at once. A --platform that names its "
              "`hosts` would give the true sizes."};
    case kUsersAdapted:
      return {"users_adapted",
              "Users are assumed to adapt: for {0 job}, with {1 %} of the work, they {2 ask for less time|move to "
              "another partition|ask for a smaller size|split the job into a chain|also ask for a new partition}. "
              "`workload.adaptation` has the rules."};
    case kJobsSuspended:
      return {"jobs_suspended",
              "A suspended job is assumed to keep all its work, even if a node fails later, and to need {0 time} each "
              "time that it resumes. "
              "`platform.scheduler.resume_time` changes that."};
    case kCodesDrawn:
      return {"codes_drawn",
              "The speeds of {0 job} are those of a code that was drawn at random from {1} measured ones."};
    case kPartitionRenamed:
      return {"partition_renamed", "The jobs of the partition {A} go to {B}, which is new and has its nodes."};
    case kPartitionGone:
      return {
          "partition_gone",
          "The partition {A} is gone, so its jobs are taken to go to the default one. If they would go elsewhere, say "
          "where with `projection.partitions`."};
    case kNamesGone:
      return {
          "names_gone",
          "The new configuration lacks what {0 job} of the trace name: {list}. Slurm would refuse those jobs, and what "
          "their users would then do is not modelled. Keep them in it, with a limit if they are to be shut out."};
    case kFreeAccountsCharged:
      return {"free_accounts_charged",
              "No share can cap the rise of {0 account} that would pay for the first time: {some}."};
    case kNewPartitionTaken:
      return {"new_partition_taken", "{0 %} of the work ran in the new partition {A}."};
    case kNewPartitionUnused:
      return {"new_partition_unused",
              "No job ran in the new partition {A}. If users would go there, say which with `projection.reroutes`."};
    case kBacktestDrifted:
      return {"backtest_drifted",
              "The back-test has drifted. Since {a}, replayed jobs queue for {0 time} on average, where the trace "
              "records {1 time}; before then the replay was off by {2 +%}. Something at the site may have changed that "
              "its configuration does not show. `tercel backtest` says where."};
    case kSiteFileKept:
      return {"site_file_kept", "What {a} adds to Slurm's own configuration is taken to hold for the new one too."};
    case kGoalMissed:
      return {
          "goal_missed",
          "Slurm's weights cannot meet the goal for {a} in the partition {B}, which would be billed {0 +%} from "
          "it. {1 A partition has one weight for all its cores and one for its memory, so give unlike nodes "
          "partitions of their own|Slurm drops the fraction of each job's billing, which the finer weights avoid}."};
    case kHardlyUsed:
      return {"hardly_used",
              "Jobs held {0 %} of the {a} nodes, so {1 an hour of them must be dear to pay for the rest|the history "
              "cannot say what they should cost}."};
    case kCheaperWay:
      return {"cheaper_way",
              "Under the new weights, users could get the same resources and save {0 %} of the revenue by asking in "
              "another way. The report lists those ways."};
    case kRiseNotCapped:
      return {"rise_not_capped",
              "No phasing keeps every rise to {0 %}: in step {2}, {A} pays {1 %} more. {3 Slurm bills whole units, so "
              "the bill of a small job moves in jumps|It would take too many steps, so allow a larger rise}."};
    case kDiscountKept:
      return {"discount_kept",
              "The partition {A} charges {0} times as much as {B} for the same nodes, which the new weights keep."};
    case kBudgetsRunOut:
      return {"budgets_run_out", "Under the new weights {0 account} would run out of budget, or do so sooner: {some}."};
    case kRevenueMissed:
      return {"revenue_missed",
              "Slurm bills whole units, so the nearest that the weights come to the revenue asked for is {0 +%}."};
    case kGpuTypesUnnamed:
      return {"gpu_types_unnamed",
              "The partition {A} has several kinds of GPU, and Slurm can tell them apart only by type. Give each the "
              "`Type` that the weights name, in gres.conf and on its nodes' line."};
    case kLatestJobsReplayed:
      return {
          "latest_jobs_replayed",
          "The remedies are replayed on the latest {0 job}, which span {1 time}. Set `audit.replayed_jobs` for more."};
  }
  return {"unknown", "A later version of Tercel found something here that this one cannot read."};
}

}  // namespace tercel
