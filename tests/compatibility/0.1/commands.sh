#!/usr/bin/env bash
# What worked in release 0.1. It runs among the files of inputs/, with stored/ beside them. Figures are by hand.
set -euxo pipefail

# A key of a JSON file has this value, to four significant digits.
has() {
  python3 -c 'import json, sys; sys.exit(f"{json.load(open(sys.argv[1]))[sys.argv[2]]:.4g}" != sys.argv[3])' "$@"
}

# Job 2 waits for job 1, and job 3 is backfilled. They cost 20 + 20 + 2.5 + 100.
tercel run --platform site.textproto --trace jobs.csv --scheduler easy --seed 1 --out run
has run/summary.json mean_wait_s 885
has run/summary.json total_charge 142.5
tercel run scenario.textproto --json > scenario.json
has scenario.json mean_wait_s 885
tercel run --platform stored/site.json --trace - --set platform.scheduler.kind=FCFS --json < jobs.csv > fcfs.json
has fcfs.json mean_wait_s 2205
tercel run --platform kestrel --trace jobs.csv --recorded-on site.textproto --set projection.unknown_work=ARITHMETIC
tercel run --platform pool:64 --trace jobs.csv --scheduler conservative
tercel explain run 2 --json > explain.json
for format in evalys swf sacct perfetto; do tercel export run --format "$format" -o "export.$format"; done
tercel generate profile.textproto --jobs 50 --seed 3 -o generated.csv

# Job 7's two attempts are billed 12 for 2.5 h, and 8_1 is billed 16 for 1 h.
for trace in sacct.txt stored/jobs.tercel; do
  tercel inspect "$trace" --json > inspect.json
  has inspect.json gpu_hours 2.5
  tercel bill "$trace" --platform slurm.conf --out bill
  has bill/summary.json total_charge 46
done
tercel backtest --platform slurm.conf --trace stored/jobs.tercel --out backtest
tercel import jobs.csv --timezone UTC -o again.tercel

# The stored calibration still gives the timing that it was fitted to.
tercel predict ocean --size 4e7 --device next-gpu --models stored/models.textproto --json > predict.json
python3 -c 'import json; assert abs(json.load(open("predict.json"))["seconds"] - 0.2) < 0.01'
tercel calibrate timings.csv --models own.textproto -o models.textproto
tercel validate timings.csv --models models.textproto --no-fit --out validation --json > validate.json
tercel advise erf --size 24e6 --steps 1000 --platform kestrel --json > advise.json

# Stored results open, and keep their rows.
tercel run stored/run/manifest.json --out run-again
test "$(wc -l < run-again/jobs.csv)" = 21
tercel explain stored/run 1
tercel sweep stored/sweep/manifest.json --out sweep
tercel sweep sweep.textproto --workers 1 --out stored/sweep
for folder in sweep stored/sweep; do test "$(wc -l < "$folder/results.csv")" = 5; done
tercel price price.textproto --out price
tercel procure purchase.textproto --out purchase
for study in "price price" "procure purchase"; do
  read -r command name <<< "$study"
  cut -d, -f1-12 "stored/$name/results.csv" > rows-before
  tercel "$command" "$name.textproto" --out "stored/$name"
  tercel "$command" "stored/$name/manifest.json" --out "stored/$name" --json > "stored/$name.json"
  has "stored/$name.json" replicates 2
  cut -d, -f1-12 "stored/$name/results.csv" | cmp - rows-before
done
tercel procure purchase.textproto --out stored/purchase --scenario-of "CPU, load 1" > stored/row.json
tercel run stored/row.json

# In order of arrival, jobs 3 and 4 wait until job 2 ends.
c++ -std=c++20 policy.cpp -I "$TERCEL_PREFIX/include" -L "$TERCEL_PREFIX/lib" -Wl,-rpath,"$TERCEL_PREFIX/lib" -ltercel -o own
./own run scenario.textproto --scheduler in-order --json > own.json
has own.json mean_wait_s 3510
tercel run scenario.textproto --policy "python3 policy.py" --json > greedy.json
has greedy.json mean_wait_s 885
python3 script.py
