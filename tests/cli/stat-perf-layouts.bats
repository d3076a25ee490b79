#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# -x, -j and the table against perf 6.1, field for field, on the same work.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

setup() {
	common_setup
	need_counting
	need_breakpoints
	need_program perf
	[[ $(perf --version 2>&1) == 'perf version 6.1.'* ]] || skip "the layouts are those of perf 6.1"
	EVENTS=task-clock,page-faults,$UNSUPPORTED
	export LC_ALL=C
}

# Keeps all but what differs from run to run: digits (the number of decimals stays), the padding
# of a time and a rate's prefix. Also undoes perf's rewriting of names, which hwtally does not copy,
# and hides the number of CPUs of an unsupported event, where perf stops counting at 1.
shape() {
	sed -E 's/^ +([0-9]+\.)/ \1/; s#[KMG]/sec#/sec#; s#(clock|faults):u#\1#; s#=127/u#=127/#
		/not supported/! s/(^[SN][-0-9DC]+,|"aggregate-number" : )([0-9]+),/\1\2 CPUs,/
		:whole; s/(^|[ ,":])[1-9][0-9]*(\.|,|$)/\10\2/; t whole
		:decimals; s/(\.0*)[1-9]/\10/; t decimals' "$@"
}

# The same for the table, where each field must also end in the same column. The decimals of a
# mean time and the bars of --table vary, and perf leaves out an error of 0.
table_shape() {
	sed -E 's#[KMG]/sec#/sec #; s#(clock|faults):u#\1  #; s#=127/u#=127/#; s/ *(\( \+-.*)?$//
		/ \+- |\) #+$|# (Table|Final)/ { s/[-+]?[0-9.]+/0/g; s/#+/#/; s/^ +//; }
		/not supported/ s/^([^<]*[SN][-0-9DC]+ ) *[0-9]+ +/\1/
		s/[0-9]/0/g; :whole; s/ 00/  0/; t whole' "$@"
}

# With -I, perf loses the counts of a command that ends before perf first looks at it.
perf_counts() {
	limited perf stat "$@" 2>theirs && grep -q page-faults theirs && ! grep -q 'not counted' theirs
}

# agree ARGUMENT...: in all three layouts.
agree() {
	local layout
	for layout in '-x,' -j; do
		eventually perf_counts "$layout" -e "$EVENTS" "$@"
		hwtally stat "$layout" -e "$EVENTS" "$@" 2>ours
		grep -q page-faults ours
		# Intervals repeat a row as often as the machine's speed has it.
		diff -u <(shape theirs | awk '!seen[$0]++') <(shape ours | awk '!seen[$0]++')
	done
	eventually perf_counts -e "$EVENTS" "$@"
	hwtally stat --format perf -e "$EVENTS" "$@" 2>ours
	diff -u <(table_shape theirs | awk '!NF || !seen[$0]++') \
		<(table_shape ours | awk '!NF || !seen[$0]++')
}

# Like agree, on the CPUs that the case may use, with some faults on each.
agree_on_cpus() {
	need_cpu_wide
	need_cpus 1
	local cpu steps=()
	for cpu in "${CPUS[@]}"; do
		steps+=(pin "$cpu" touch 10)
	done
	EVENTS=cpu-clock,page-faults,$UNSUPPORTED
	agree -C "$(IFS=, && echo "${CPUS[*]}")" "$@" "$WORKLOAD" "${steps[@]}"
}

@test "an exact count is the same text as perf's" {
	local work=(-e "$STORES" "$WORKLOAD" store 1234)
	assert_equal "$(hwtally stat -x';' "${work[@]}" 2>&1 | cut -d';' -f1,2,5-)" \
		"$(limited perf stat -x';' "${work[@]}" 2>&1 | cut -d';' -f1,2,5-)"
	# Where there is no metric, perf prints a null pointer as its unit.
	local steady='del(.event, ."event-runtime")'
	assert_equal "$(hwtally stat -j "${work[@]}" 2>&1 | jq -c "$steady")" \
		"$(limited perf stat -j "${work[@]}" 2>&1 | sed 's/(null)//' | jq -c "$steady")"
}

@test "root: the plain layout" {
	need_root
	agree "$WORKLOAD" touch 100
}

@test "user: the plain layout" {
	as_ordinary_user
	agree "$WORKLOAD" touch 100
}

@test "user: under perf's name, the events have perf's names" {
	as_ordinary_user
	ln -s "$HWTALLY" perf
	assert_equal "$(limited ./perf stat -x, -e "$EVENTS,cs:u" true 2>&1 | cut -d, -f3)" \
		"$(limited perf stat -x, -e "$EVENTS,cs:u" true 2>&1 | cut -d, -f3)"
}

@test "-r" {
	agree -r 2 "$WORKLOAD" touch 100
}

@test "-r with --table" {
	agree -r 3 --table "$WORKLOAD" touch 100
}

@test "prefixes, negations, -I 0, and the last option for rows" {
	agree_on_cpus -A --per-c --interval-p 0 --no-sc --sum --no-sum --inherit --no-smi
}

@test "-I, with --summary" {
	agree -I 1000 --summary "$WORKLOAD" touch 100
}

@test "-A" {
	agree_on_cpus -A
}

@test "-A with -I" {
	agree_on_cpus -A -I 1000
}

@test "--per-core" {
	agree_on_cpus --per-core
}

@test "--per-die" {
	agree_on_cpus --per-die
}

@test "--per-socket" {
	agree_on_cpus --per-socket
}

@test "--per-node" {
	agree_on_cpus --per-node
}

@test "--per-thread, with and without -I" {
	# One round for each run, with plenty for those that perf has to repeat.
	local rounds
	read -ra rounds < <(printf 'touch 10 say over wait go %.0s' {1..100} && echo)
	start_target "${rounds[@]}"
	agree --per-thread -p "$TARGET" "${RELEASE[@]}"
	agree --per-thread -I 1000 -p "$TARGET" "${RELEASE[@]}"
}

@test "-o starts -x with perf's comment, and leaves -j as JSON alone" {
	limited perf stat -x, -o theirs -e "$EVENTS" true
	hwtally stat -x, -o ours -e "$EVENTS" true
	assert_match "$(head -n 1 ours)" '^# started on [A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} '
	diff -u <(sed 1d theirs | shape) <(sed 1d ours | shape)
	hwtally stat -j -o ours -e "$EVENTS" true
	jq -se 'length == 3' ours
}
