# shellcheck shell=bash
# The archive's own tutorials, and the wheel.
# shellcheck source=tests/archive/common.sh
source /given/common.sh

mkdir archive
tar xf /given/tercel-*.tar.gz --directory archive --strip-components 1
for tutorial in purchase price paper; do
  mkdir "$tutorial"
  (
    cd "$tutorial"
    awk -f /given/console_blocks.awk "/home/archive/share/doc/tercel/docs/tutorial-$tutorial.md" > commands.sh
    grep -q '^tercel ' commands.sh
    PATH="/home/archive/bin:$PATH" PYTHONPATH=/home/archive/lib/python bash -e commands.sh > said.txt 2>&1 ||
      { cat said.txt && false; }
  )
  echo "The $tutorial tutorial runs from the archive"
done

replay="import tercel; assert len(tercel.run('ncsa-ac', set={'workload.jobs': 5})) == 5"
PYTHONPATH=/home/archive/lib/python python3 -c "$replay"
rm -r archive

# pip refuses a wheel whose tag does not fit this C library. The environment is never activated.
python3 -m venv --system-site-packages venv
venv/bin/pip install --quiet --no-index /given/tercel-*.whl
venv/bin/python -c "$replay"
venv/bin/tercel predict hpl --size 2e5 --device h100-sxm --devices 64 | cmp - /given/expected/predict.txt
venv/bin/python -c "import pandas; pandas.read_csv('results/trace.csv').to_parquet('trace.parquet')"
[[ "$(PATH=/nowhere venv/bin/tercel inspect trace.parquet --json)" == *'"jobs_read": 300,'* ]]
venv/bin/pip uninstall --quiet --yes tercel
test ! -e venv/bin/tercel
