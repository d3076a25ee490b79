#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Rows of threads on a hybrid chip, where CPUs 0 and 1 are cpu_core, and 2 and 3 cpu_atom.

load helpers

# on_kinds CPU COMMAND...: counts an event of every kind and one of cpu_core, starting on that CPU.
on_kinds() {
	guest taskset -c "$1" hwtally stat --format jsonl --log-fd 1 --per-process \
		-e instructions:u,cpu_core/instructions/u "${@:2}" >out.jsonl
}

one_kind_is_told_from_both() {
	local all='named("instructions:u")' core='named("cpu_core/instructions/u")'
	on_kinds 0 retire 10000000
	assert_readings 'length == 2 and all(is(10000000; 10001000))'
	on_kinds 2 retire 10000000
	assert_readings "$all | only | is(10000000; 10001000)" "$core | only | missing(\"not_counted\")"
	on_kinds 0 hop 0:10000000 2:20000000
	assert_readings "$all | only | is(30000000; 30500000)" \
		"$core | only | .status == \"partial\" and (.value | between(10000000; 10500000))"
	on_kinds 0 retire-threads - 3000000 7000000
	assert_readings 'length == 2 and all(is(10000000; 10500000))'
}

@test "an event of one kind of core is missing or partial for a task on the other, for root" {
	one_kind_is_told_from_both
}

@test "an event of one kind of core is missing or partial for an ordinary user too" {
	as_ordinary_user
	one_kind_is_told_from_both
}
