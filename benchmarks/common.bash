# SPDX-License-Identifier: MIT
# What the benchmarks share. Each has a scratch folder, and gives its figures through `race`.
# shellcheck disable=SC2034 # The variables are for the benchmarks.
set -euo pipefail

hwtally=${BUILD:?run this by make benchmark}/hwtally
programs=$BUILD/benchmarks
workload=$BUILD/tests/workloads/workload
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

scratch=$(mktemp -d)
started=() # Processes that end with the benchmark.
trap 'kill "${started[@]}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

# A prefix that runs a command as an ordinary user. It is empty if we are one.
ordinary=()
((EUID != 0)) || ordinary=(setpriv --reuid=65534 --regid=65534 --clear-groups)

race() {
	"$programs/race" "$@"
}

# lend PROGRAM...: copies programs to the scratch folder, where an ordinary user may run them.
lend() {
	chmod 755 "$scratch"
	install -m 755 "$@" "$scratch"
}

# figure TITLE VALUE UNIT TARGET [PEER VALUE]: reports what was not measured by a race.
figure() {
	race "$1" "printed:$3" "$4" 1 ${6:+:: "$5" echo "$6"} :: hwtally echo "$2"
}

# skip TITLE REASON
skip() {
	printf '\nSkipped: %s, since %s.\n' "$1" "$2"
	echo "| $1 | | | | skipped: $2 |"
}
