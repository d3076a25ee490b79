#!/bin/bash
# SPDX-License-Identifier: MIT
# Counts the processes of a program while some commands run, and prints its totals after each:
#
#	query_program.sh chrome task-clock,page-faults ./warm-up ./benchmark
#
# The last frame is that of `stop`. $HWTALLY names the command, if it is not on the PATH.
set -euo pipefail

if (($# < 3)); then
	echo "usage: $0 PROGRAM EVENTS COMMAND..." >&2
	exit 2
fi
program=$1 events=$2
shift 2

# Pipes, unlike FIFOs, end with hwtally: if it fails, `read` does too, and does not wait for ever.
exec {results}>&1
coproc STAT {
	exec "${HWTALLY:-hwtally}" stat --name "$program" -e "$events" --format jsonl \
		--log-fd "$results" --control fd:0,1
}
stat=$STAT_PID
exec {control}>&"${STAT[1]}" {answers}<&"${STAT[0]}"
trap 'kill "$stat" 2>/dev/null' EXIT

# Sends a command, and returns once it has taken effect. The answer ends with a NUL.
send() {
	echo "$*" >&"$control"
	read -r -d '' -u "$answers" _
}

send ping # Counting has begun.
for command; do
	sh -c "$command"
	send query "$program" # The frame is written, and counting goes on.
done
send stop
trap - EXIT
wait "$stat"
