#!/usr/bin/env bash
# How release 0.1 made stored/ from inputs/.
set -euo pipefail

tercel import sacct.txt -o stored/jobs.tercel
tercel calibrate timings.csv --models own.textproto -o stored/models.textproto
tercel show site.textproto --json > stored/site.json
tercel run --platform site.textproto --set workload.profile.base=profile.textproto --set workload.jobs=20 --out stored/run
tercel sweep sweep.textproto --out stored/sweep
tercel price price.textproto --out stored/price
tercel procure purchase.textproto --out stored/purchase
rm -r stored/*/report.html stored/price/accounts
