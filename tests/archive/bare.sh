# shellcheck shell=bash
# The archive, where there is nothing but glibc 2.28 and a shell's tools.
# shellcheck source=tests/archive/common.sh
source /given/common.sh
((EUID != 0))
[[ "$(/lib64/libc.so.6)" == *"version 2.28"* && ! -e /usr/share ]]

# Moved to an awkward name, made read-only, and reached by a link.
tar xf /given/tercel-*.tar.gz
prefix="/home/it's here: v1; \$LIB"
mv tercel-* "$prefix"
chmod -R a-w "$prefix"
mkdir bin
ln -s "$prefix/bin/tercel" bin/tercel
PATH="/home/bin:$PATH"
refuses "error while loading shared libraries" "$prefix/libexec/tercel/tercel" --version

mkdir results
(cd results && source /given/results.sh)
for file in predict.txt validate.json run/jobs.csv run/summary.json run/report.html zoned/jobs.csv; do
  cmp "results/$file" "/given/expected/$file"
done
tercel probe --out probe --only gemm=64 stream=100000 fft=4096 > /dev/null
grep -q gemm probe/measurements.csv

# A module's libraries do not reach Tercel, and what Tercel starts sees the environment as it was.
mkdir module
echo "not a library" | tee module/libstdc++.so.6 module/libprotobuf.so.32 > module/libsimgrid.so.3.32
LD_LIBRARY_PATH=/home/module tercel predict hpl --size 2e5 --device h100-sxm --devices 64 | cmp - results/predict.txt
# shellcheck disable=SC2016 # The policy's shell expands it.
LD_LIBRARY_PATH=/home/module refuses "saw /home/module." tercel run --platform pool:4 --trace results/local.csv.gz \
  --set platform.scheduler.kind=CUSTOM --set 'platform.scheduler.command=echo "saw $LD_LIBRARY_PATH." >&2'
# Sites preload libraries to count the use of programs. This one too was built for an old C library.
[[ "$(LD_PRELOAD="$(dirname "$BASH")/../lib/libgomp.so.1" tercel --version 2>&1)" =~ ^tercel\ [0-9.]+$ ]]

# A job array's tasks start the launcher, and not the loader.
printf '#!/bin/sh\nexit 1\n' > bin/sbatch
printf '#!/bin/sh\n' > bin/scontrol
chmod +x bin/sbatch bin/scontrol
echo 'scenario { platform { base: "ncsa-ac" } workload { jobs: 50 } }' > study.textproto
refuses sbatch tercel sweep study.textproto --executor slurm --out array
task="$(grep -rh '^exec ' array)"
[[ "$(eval "${task%% \'sweep\'*} --version")" == "tercel "* ]]

echo PAR1 > jobs.parquet
refuses "needs a \`python3\`" tercel inspect jobs.parquet
cp "$prefix/bin/tercel" alone
refuses "move Tercel's folder as a whole" ./alone

licences="$prefix/share/doc/tercel/licences"
for package in libc6 libcsv3 libfftw3-double3 libjs-chart.js liblpsolve55-dev tzdata; do
  test -s "$licences/$package"
  grep -q "^$package .*=" "$licences/sources.txt"
done
test -s "$licences/common-licenses/GPL-2"
