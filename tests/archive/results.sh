# shellcheck shell=bash
# Commands that between them need each companion that computes, threads, the zone files and compression.
tercel predict hpl --size 2e5 --device h100-sxm --devices 64 > predict.txt
tercel validate --json --out models > validate.json
tercel generate kestrel --jobs 300 -o trace.csv > /dev/null
tercel run --platform kestrel --trace trace.csv --set contention.enabled=true --out run > /dev/null
printf 'submit,runtime,nodes\n2024-03-10T01:00:00,60,1\n2024-03-10T04:00:00,60,1\n' | gzip > local.csv.gz
tercel run --platform pool:4 --trace local.csv.gz --timezone America/Denver --out zoned > /dev/null
