# shellcheck shell=bash
# A study of every kind, each written to a folder under $1. store.sh and commands.sh both run them.
out=$1
small=(--platform site.textproto --trace stored/jobs.tercel)

tercel sweep sweep.textproto "${small[@]}" --keep-jobs --out "$out/sweep"
tercel compare stored/site dearer.conf --set replicates=2 --out "$out/compare"
tercel price --site stored/site --trace stored/jobs.tercel --goal equal-work --revenue 110% --max-rise 20% \
  --set replicates=2 --out "$out/tariff"
tercel price ratio.textproto "${small[@]}" --out "$out/ratio"
tercel procure plan.textproto "${small[@]}" --quotes quotes.csv --budget 100k --growth 10% --price-fall 20% \
  --share 50% --wait 4h --out "$out/purchase"
tercel size "${small[@]}" --node-type cpu --share 90% --wait 10min --years 2 --set replicates=2 --out "$out/size"
tercel audit "${small[@]}" --set replicates=2 --out "$out/audit"
