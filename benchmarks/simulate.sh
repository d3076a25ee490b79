#!/bin/bash
# SPDX-License-Identifier: MIT
# What --simulate costs beside Valgrind's own tools, and whether its gate is right under load.
# TRIES=5 gives a quick look.
source "$(dirname "$0")/common.bash"

tries=${TRIES:-50}
planted=$BUILD/tests/workloads/planted

if [[ ! -x $BUILD/hwtally-simulator ]] || ! command -v valgrind >/dev/null; then
	skip "Simulated instructions" "Valgrind is not installed"
	exit
fi

# costs TITLE COMMAND...
costs() {
	local ours=(:: hwtally "$hwtally" stat --simulate -o /dev/null "${@:2}")

	race "Simulated instructions of $1, beside Cachegrind" cpu '<=0.5x' 5 \
		:: cachegrind valgrind -q --log-file=/dev/null --tool=cachegrind --cache-sim=no \
		--cachegrind-out-file=/dev/null "${@:2}" "${ours[@]}" :: native "${@:2}"
	race "Simulated instructions of $1, beside --tool=none" cpu '<=1.15x' 5 \
		:: none valgrind -q --tool=none "${@:2}" "${ours[@]}"
}

cat "$here"/../{lib,cli}/*/*.c >"$scratch/sources"
cat "$scratch"/sources{,,,} >"$scratch/text"
costs 'gzip -9' gzip -9 --keep --force "$scratch/text"
costs 'a Python loop' /usr/bin/python3 -c 'for i in range(3000000): i * i'

# gates STATUS EXTRA: how many of the tries end with that status.
gates() {
	local hits=0 status i

	for ((i = 0; i < tries; i++)); do
		status=0
		"$hwtally" compare --simulate --fail-above 0.1 "$planted 2000000 0000" \
			"$planted 2000000 $2" >/dev/null || status=$?
		hits=$((hits + (status == $1)))
	done
	echo "$hits"
}

for _ in $(seq "$(nproc)"); do
	"$workload" lifetime 3600 spin 3600000 &
	started+=("$!")
done
figure "A planted 0.2 % regression under load: found, of $tries" "$(gates 1 8000)" tries ">=$tries"
figure "Identical builds under load: passed, of $tries" "$(gates 0 0000)" tries ">=$tries"
