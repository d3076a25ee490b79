#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# top's streams, with hardware events.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

@test "each stream has an ordinary user's exact count of a running process" {
	as_ordinary_user
	for format in table csv jsonl; do
		guest_sh 'rm -f go; mkfifo go
			sh -c "read -r _ <go; exec retire 10000000" & target=$!
			(sleep 2; echo >go) &
			sleep 0.1; hwtally top -p $target -e instructions -I 3000 --format $1' $format >out.$format
	done
	assert_readings 'named("instructions") | all(.status == "ok") and (total | between(1e7; 1.01e7))'
	total=$(jq -s 'map(select(.name == "instructions").value) | add' out.jsonl)
	assert_match "$(<out.csv)" ",instructions,$total,,ok,"
	assert_match "$(tr -d , <out.table)" " $total "
}

@test "the default columns are the model's ratios" {
	guest_sh '(sleep 2; exec retire 20000000) &
		hwtally top --name retire -I 3000 --interval-count 1 --format jsonl' >out.jsonl
	assert_readings 'all(.status == "ok")' 'named("ipc") | only | about(1 / 3)' \
		"named(\"GHz\") | only | $(near 3 3)" 'named("branch_miss_rate") | only | about(2)'
}
