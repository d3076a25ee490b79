#!/bin/bash
# SPDX-License-Identifier: MIT
# What an empty region costs, beside the two reads beneath it. For its instructions with reads in
# user space, see `make test-guest ONLY=regions`.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=regions}/benchmarks
cost=$programs/region_cost
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export HWTALLY_EVENTS=task-clock,page-faults:u,minor-faults:u,major-faults:u
export HWTALLY_OUTPUT=/dev/null
export PAPI_EVENTS=perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::MINOR-FAULTS,perf::MAJOR-FAULTS
export PAPI_OUTPUT_DIRECTORY=$scratch

have_papi=
if "$cost" papi &>/dev/null; then
	have_papi=yes
else
	echo "Skipped PAPI: it is not installed, or cannot count on this machine."
fi

"$programs/race" "An empty region, four software events" printed:ns '<=1.15x' 21 \
	:: floor "$cost" reads \
	:: hwtally "$cost" region \
	:: meter "$cost" meter \
	:: off env -u HWTALLY_OUTPUT "$cost" region \
	${have_papi:+:: PAPI "$cost" papi}
