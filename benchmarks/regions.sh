#!/bin/bash
# SPDX-License-Identifier: MIT
# What an empty region costs, beside the two reads beneath it. For its instructions with reads in
# user space, see `make test-guest ONLY=regions`.
source "$(dirname "$0")/common.bash"

cost=$programs/region_cost
four=task-clock,page-faults:u,minor-faults:u,major-faults:u
export HWTALLY_EVENTS=$four HWTALLY_OUTPUT=/dev/null
export PAPI_EVENTS=perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::MINOR-FAULTS,perf::MAJOR-FAULTS
export PAPI_OUTPUT_DIRECTORY=$scratch

have_papi=
if "$cost" papi &>/dev/null; then
	have_papi=yes
else
	skip "PAPI's regions" "it is not installed, or cannot count on this machine"
fi

race "An empty region, four software events" printed:ns '<=1.1x' 15 \
	:: floor "$cost" reads \
	:: hwtally "$cost" region \
	:: checked "$cost" checked \
	:: meter "$cost" meter \
	:: off env -u HWTALLY_OUTPUT "$cost" region \
	${have_papi:+:: PAPI "$cost" papi}

HWTALLY_EVENTS=$four$(printf ",$four%.0s" {1..9})
race "An empty region, 40 software events" printed:ns '<=1.1x' 7 \
	:: floor "$cost" reads \
	:: hwtally "$cost" region
