#!/usr/bin/env bash
# What release 0.2 added. It runs among the files of inputs/, with stored/ beside them. Figures are by hand.
set -euxo pipefail
export PATH=$PWD/slurm:$PATH TZ=UTC MPLBACKEND=agg
studies=$(dirname "$0")/studies.sh

# A key of a JSON file, with dots between its parts, has this value. A number has four significant digits.
has() {
  python3 -c '
import json, sys
value = json.load(open(sys.argv[1]))
for part in sys.argv[2].split("."):
    value = value[int(part) if isinstance(value, list) else part]
sys.exit(None if (value if isinstance(value, str) else f"{value:.4g}") == sys.argv[3] else f"it is {value}")' "$@"
}

# Of every five jobs, one waits for an hour. The five are billed 3 x 8 + 2 x 12 + 12, and come 30 times.
tercel collect site --from 2025-03-01 --json > collect.json
has collect.json new_rows 150
tercel collect stored/site --json > stored/collect.json
has stored/collect.json new_rows 0
for site in site stored/site; do
  tercel run --site "$site" --out run
  has run/summary.json mean_wait_s 720
  has run/summary.json total_charge 1800
done
tercel backtest --site stored/site --out backtest
has backtest/summary.json backtest.grade close
if tercel audit --site stored/site --set replicates=2 --strict; then exit 1; else test $? = 3; fi

# The imported trace and the site files give the same, and a trace can be joined to the import.
tercel learn --trace stored/jobs.tercel -o learned.textproto --json > learn.json
for platform in learned.textproto stored/learned.textproto stored/site/site.textproto; do
  tercel run --platform "$platform" --trace stored/jobs.tercel --json > replay.json
  has replay.json mean_wait_s 720
  has replay.json total_charge 1800
done
slurm/sacct --endtime=2025-03-01T01 | sed -E 's/^([0-9])/90\1/; s/2025-03-01/2025-03-11/g' > later.txt
tercel import stored/jobs.tercel later.txt -o joined.tercel
tercel inspect joined.tercel --json > inspect.json
has inspect.json gpu_hours 93

# LSF's job holds 8 cores for an hour, and Grid Engine's holds 4.
tercel inspect lsb.acct --json > lsf.json
has lsf.json core_hours 8
tercel inspect accounting --json > grid-engine.json
has grid-engine.json core_hours 4
tercel run --platform nodes.csv --trace two.csv

# The stored calibration still gives the timing that it was fitted to.
tercel predict ocean --size 4e7 --device next-gpu --models stored/models.textproto --json > predict.json
python3 -c 'import json; assert abs(json.load(open("predict.json"))["seconds"] - 0.2) < 0.01'
tercel speedup a100 h200 --app ocean --timings timings.csv --json > speedup.json
has speedup.json ratio 3
tercel speedup xeon-6148 epyc-9755 --class cfd --per core

# Each stored study opens by its command and by its manifest, from its own replays, and keeps its rows.
tar xf stored/results.tar.xz -C stored
stored_rows() {
  cksum stored/results/*/replays/*-*
  python3 -c '
import csv, sys
for path in sys.argv[1:]:
    print(path, [(row["variant"], row["replicate"], row["mean_queued_s"]) for row in csv.DictReader(open(path))])
' stored/results/*/results.csv
}
stored_rows > rows-before
bash -e "$studies" stored/results
for study in "sweep sweep" "price tariff" "price ratio" "procure purchase" "size size" "audit audit"; do
  read -r command name <<< "$study"
  tercel "$command" "stored/results/$name/manifest.json" --trace stored/jobs.tercel --out "stored/results/$name"
done
stored_rows | cmp - rows-before
tercel explain stored/results/sweep 3 --variant "third node" --replicate 1 --trace stored/jobs.tercel
tercel export stored/results/compare --variant new --format swf --trace stored/site/sacct-*.txt -o compare.swf

# Doubled weights double the bills, a third CPU node ends the waits, and the CPU jobs use half of their 720 core-hours.
bash -e "$studies" .
for folder in . stored/results; do
  has "$folder/compare/summary.json" variants.1.metrics.total_charge.recorded 2880
  has "$folder/sweep/summary.json" least.0.variant "third node"
  has "$folder/size/summary.json" nodes 3
  has "$folder/purchase/summary.json" best Cores
  has "$folder/audit/summary.json" unused_core_hours 360
  grep -q TRESBillingWeights "$folder/tariff/billing.conf"
done
tercel compare site site --new-qos one-job-qos.txt --set replicates=2
tercel procure --template -o example-quotes.csv

# Job 2 comes at 1,000 s and runs for 100 s. Each of these suspends job 1 for it, so the mean time queued is 50 s.
two=(--platform one-gpu.textproto --trace two.csv)
c++ -std=c++20 policy.cpp -I "$TERCEL_PREFIX/include" -L "$TERCEL_PREFIX/lib" -Wl,-rpath,"$TERCEL_PREFIX/lib" \
  -ltercel -o own
./own run "${two[@]}" --scheduler least-served --json > own.json
has own.json mean_queued_s 50
tercel run "${two[@]}" --scheduler tiresias --set platform.scheduler.tiresias.thresholds=500 --json > tiresias.json
has tiresias.json mean_queued_s 50
tercel run "${two[@]}" --policy "python3 policy.py" --out suspended
has suspended/summary.json mean_queued_s 50
tercel run stored/results/bundle/manifest.json --json > bundle.json
has bundle.json mean_queued_s 50
tercel export suspended --format bundle -o bundle.tar.gz
for scheduler in gavel classical_conservative; do tercel run "${two[@]}" --scheduler "$scheduler"; done

python3 script.py
# Neither the names of the first, nor the title of the second, is promised.
rm -r sweep/jobs example-quotes.csv
