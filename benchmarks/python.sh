#!/bin/bash
# SPDX-License-Identifier: MIT
# What the Python package costs: a region, its import, many events, and a large file into pandas.
source "$(dirname "$0")/common.bash"

# Debian's pandas belongs to the system's interpreter.
python=${PYTHON:-/usr/bin/python3}
job=("$python" "$here/python_jobs.py")
export PYTHONPATH=$BUILD/python PYTHONPYCACHEPREFIX=$scratch/bytecode
unset PYTHONDONTWRITEBYTECODE
if ! "$python" -c 'import hwtally' 2>/dev/null; then
	skip "The Python package" "it was not built, or $python cannot import it"
	exit
fi

HWTALLY_EVENTS=task-clock,page-faults:u,minor-faults:u,major-faults:u HWTALLY_OUTPUT=/dev/null \
	race "An empty \`with region(...)\`, four software events" printed:ns '<=1.25x' 21 \
	:: C "$programs/region_cost" region \
	:: hwtally "${job[@]}" region \
	:: ctypes "${job[@]}" region-ctypes "$BUILD/lib/libhwtally.so"

race "\`import hwtally\`, beyond an empty interpreter" printed:ms '<=5' 21 \
	:: hwtally "${job[@]}" import

race "task-clock of \`true\`, started by an interpreter of 1 GiB" printed:ms '<=2x' 5 \
	:: 'a small one' "${job[@]}" command 0 \
	:: hwtally "${job[@]}" command 1024

if perf stat -a -e page-faults true &>/dev/null; then
	ulimit -S -n "$(ulimit -H -n)"
	race "CPU time of 1000 events as rates, on one CPU" printed:ms '<=0.3x' 11 \
		:: 'perf stat -x' "${job[@]}" rates-perf \
		:: hwtally "${job[@]}" rates
else
	skip "1000 events as rates" "perf is not installed, or this user may not count CPUs"
fi

if "$python" -c 'import pandas' 2>/dev/null; then
	"${job[@]}" write-log "$scratch/log.jsonl"
	race "A million saved readings into pandas, time" printed:s '<=0.5x' \
		"A million saved readings into pandas, peak memory" memory '<=0.5x' 3 \
		:: read_json "${job[@]}" load-pandas "$scratch/log.jsonl" \
		:: hwtally "${job[@]}" load "$scratch/log.jsonl"
else
	skip "A million saved readings into pandas" "pandas is not installed"
fi
