#!/usr/bin/env bash
# How release 0.2 made stored/ from inputs/.
set -euo pipefail
export PATH=$PWD/slurm:$PATH TZ=UTC

tercel collect stored/site --from 2025-03-01
tercel import --site stored/site -o stored/jobs.tercel
tercel learn --trace stored/jobs.tercel -o stored/learned.textproto
tercel show --site stored/site > stored/site/site.textproto
tercel calibrate measurements.csv --models own.textproto -o stored/models.textproto

bash -e "$(dirname "$0")/studies.sh" results
tercel run --platform one-gpu.textproto --trace two.csv --policy "python3 policy.py" --out suspended
tercel export suspended --format bundle -o bundle.tar.gz
tar xf bundle.tar.gz -C results
find results -name '*.html' -delete
find results -type d -empty -delete
grep -rlF "$PWD" results stored | xargs sed -i "s|$PWD|/moved|g"
# Each folder repeats the built-in models, so together they pack to a small part of their size.
tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -cJf stored/results.tar.xz results
rm -r results suspended bundle.tar.gz
