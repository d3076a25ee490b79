#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# stat, freq and trace record as the ranks of a parallel job.

# shellcheck disable=SC2016,SC2154

load helpers

# ranks N ARGUMENT...: runs hwtally N times on this machine, under Open MPI.
ranks() {
	need_program mpirun
	TMPDIR=$SCRATCH limited mpirun --allow-run-as-root --oversubscribe --bind-to none \
		--mca btl self,vader --mca oob_tcp_if_include lo --mca plm_rsh_agent false \
		-n "$1" "$HWTALLY" "${@:2}" </dev/null
}

# on_slurm: runs the script on standard input on a Slurm cluster of its own, with one node.
on_slurm() {
	local program
	need_root "to start Slurm's daemons"
	for program in slurmctld slurmd srun munged ip; do
		PATH=$PATH:/usr/sbin need_program "$program"
	done
	unshare --net --uts --pid --fork --mount-proc true || skip "namespaces cannot be made here"
	cat >job.sh
	HWTALLY=$HWTALLY WORKLOAD=$WORKLOAD STORES=${STORES-} PATIENCE=120 \
		limited "$BATS_TEST_DIRNAME/slurm-node" slurm bash -ex job.sh </dev/null
}

# place VARIABLE=VALUE...: prints the rank, the ranks and the local rank of the meta record.
place() {
	env "$@" "$HWTALLY" stat -e task-clock --format jsonl -o - true |
		jq -c 'select(.record == "meta") | [.rank, .ranks, .local_rank]'
}

as_second_rank() {
	AS+=(env OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_RANK=1)
}

@test "each launcher's variables give the rank, the job's size and the local rank" {
	need_counting
	assert_equal "$(place A=1)" '[null,null,null]'
	assert_equal "$(place PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=1)" '[5,8,1]'
	assert_equal "$(place PMIX_RANK=5)" '[5,null,null]'
	assert_equal "$(place PMIX_RANK=5 SLURM_PROCID=5 SLURM_NTASKS=8 SLURM_LOCALID=1)" '[5,8,1]'
	assert_equal "$(place SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_NTASKS=8)" '[1,2,null]'
	assert_equal "$(place PMI_RANK=5 SLURM_PROCID=1 SLURM_NTASKS=9 SLURM_LOCALID=0)" '[5,null,null]'
	assert_equal "$(place PMI_RANK=-1 PMIX_RANK=x SLURM_PROCID=)" '[null,null,null]'
}

@test "an sbatch script is no rank" {
	need_counting
	assert_equal "$(place SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=8)" '[null,null,null]'
}

@test "under mpirun, every reading has its host and rank" {
	need_counting
	ranks 3 stat -e task-clock,page-faults --format jsonl -o rank-%r.jsonl true
	for rank in 0 1 2; do
		assert_equal "$(jq -c 'select(.record == "meta") | [.rank, .ranks]' "rank-$rank.jsonl")" \
			"[$rank,3]"
		RECORDS=rank-$rank.jsonl assert_readings 'length == 2' \
			"all(.rank == $rank and .host == \"$(uname -n)\" and .value > 0)"
	done
	jq -se 'map(select(.record == "meta").job) | unique | length == 1 and .[0]' rank-*.jsonl
}

@test "under Slurm, a step's ranks add up, and neither its script nor srun is one of them" {
	need_breakpoints
	on_slurm <<-'END'
		mkfifo over
		count="$HWTALLY stat -e $STORES --format jsonl"
		sbatch -n 4 --wrap "
			$count -o script.jsonl srun $count -o a-%r.jsonl $WORKLOAD store 100
			srun -n 2 $count -o b-%r.jsonl $WORKLOAD store 7
			echo >over"
		read -r <over
	END
	assert_equal "$(jq -c 'select(.record == "meta") | [.job, .rank, .ranks, .local_rank]' \
		script.jsonl a-3.jsonl b-1.jsonl | xargs)" '[null,null,null,null] [1.0,3,4,3] [1.1,1,2,1]'
	RECORDS=script.jsonl assert_readings 'map(.remark_codes | test("only_launcher")) == [true]'
	hwtally report --format jsonl a-*.jsonl >out.jsonl
	assert_readings 'map(select(.statistic == "sum") | [.value, .status]) == [[400, "ok"]]'
}

@test "under Slurm, the ranks of a job that is cancelled keep their counts, and say so" {
	need_breakpoints
	on_slurm <<-'END'
		mkfifo ready never
		exec 7<>ready 8<>never
		srun -n 2 "$HWTALLY" stat -e "$STORES" --format jsonl -o rank-%r.jsonl \
			"$WORKLOAD" store 100 say ready wait never &
		read -r <&7 && read -r <&7
		scancel 1
		wait
	END
	hwtally report --format jsonl rank-*.jsonl >out.jsonl
	assert_readings 'map(select(.statistic == "sum") | .value) == [200]' \
		'all(.remark | test("the command of rank 0 ended with status 143"))'
}

@test "the file that a killed rank leaves from an earlier job is not added to the others" {
	need_counting
	for rank in 0 1; do
		SLURM_JOB_ID=$((8 - rank)) SLURM_STEP_ID=0 SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=2 \
			hwtally stat -e task-clock --format jsonl -o rank-%r.jsonl true
	done
	run --separate-stderr hwtally report --format jsonl -o out.jsonl rank-*.jsonl
	assert_status 1
	assert_match "$stderr" 'rank-1.jsonl is of job 7.0, not of job 8.0, and is left out'
	assert_readings 'length > 0' 'all(.status == "partial")'
}

@test "one rank counts the CPUs, and all run their command" {
	need_cpu_wide
	ranks 3 stat -a --strict -e cpu-clock --format jsonl -o rank-%r.jsonl \
		sh -c 'touch ran-$OMPI_COMM_WORLD_RANK'
	ls ran-0 ran-1 ran-2
	cat rank-{0,1,2}.jsonl >out.jsonl
	assert_equal "$(grep -c '"meta"' out.jsonl)" 3
	assert_readings 'map([.rank, .status]) == [[0, "ok"]]'
}

@test "--every-rank counts the CPUs in each" {
	need_cpu_wide
	as_second_rank
	hwtally stat -a --every-rank -e cpu-clock --format jsonl -o - true >out.jsonl
	assert_readings 'map([.rank, .status]) == [[1, "ok"]]'
}

@test "one rank counts uncore events and their metrics, and all count their own tasks" {
	need_cpu_wide
	mock_pmu uncore_box "cpumask=$(online_cpus | head -n 1)" events/ticks=event=0
	ranks 2 stat --sysfs sys --strict -e uncore_box/ticks/,task-clock --format jsonl \
		-o rank-%r.jsonl true
	cat rank-{0,1}.jsonl >out.jsonl
	assert_readings 'map([.rank, .index, .status]) == [[0, 0, "ok"], [0, 1, "ok"], [1, 1, "ok"]]'

	as_second_rank
	hwtally stat --sysfs sys -e uncore_box/ticks/ -M 'twice=2 * uncore_box@ticks@' \
		--format jsonl -o - true >out.jsonl
	assert_readings 'length == 0'
}

@test "a rank with nothing to count says so, and passes on its command's status" {
	need_counting
	as_second_rank
	run --separate-stderr hwtally stat -a --per-thread --sort task-clock sh -c 'exit 7'
	assert_status 7
	assert_match "$stderr" "rank 1 of 2 \(its host's first rank has the readings\)"
	run --separate-stderr hwtally freq -- sh -c 'exit 7'
	assert_status 7
	hwtally stat -a -I 10 --interval-count 2
}

@test "one rank reads the frequencies, into a file that is named after the host" {
	ranks 2 freq --no-sensors --format jsonl -o freq-%h.jsonl -- sleep 0.05
	RECORDS=freq-$(uname -n).jsonl assert_readings 'length > 0' 'all(.rank == 0)'
}

@test "ranks that would replace each other's file are refused" {
	need_counting
	echo old >out
	as_second_rank
	for options in "stat" "stat --append --format csv" "freq" "trace record"; do
		# shellcheck disable=SC2086
		run --separate-stderr hwtally $options -o out -- touch ran
		assert_error 125 'out: other ranks' '%r'
	done
	run --separate-stderr hwtally stat -o out-%h -- touch ran
	assert_error 125 '%r'
	assert_equal "$(<out)" old
	[ ! -e ran ]
	hwtally stat -o /dev/null true
}

@test "ranks append whole frames to one file" {
	need_counting
	ranks 4 stat -e task-clock,page-faults -I 10 --interval-count 5 --format jsonl --append \
		-o out.jsonl sleep 0.3
	assert_readings 'map(.rank) | unique == [0, 1, 2, 3]' 'length % 2 == 0'
}

@test "a merge shows the host and rank of recordings" {
	need_counting
	ranks 2 trace record -q -- sleep 0.02
	assert_equal "$(hwtally trace merge --format jsonl trace-{0,1}.hwt |
		jq -sc 'map(select(.record == "point") | [.host, .rank]) | unique')" \
		"[[\"$(uname -n)\",0],[\"$(uname -n)\",1]]"
	assert_match "$(hwtally trace merge --format csv trace-{0,1}.hwt)" ',comm,host,rank,series,'
}

@test "the same pid on two hosts is two threads, on two sets of CPUs" {
	need_root "to make namespaces"
	unshare --uts --pid --fork --mount-proc true || skip "namespaces cannot be made here"
	for host in a b; do
		limited unshare --uts --pid --fork --mount-proc sh -c \
			'hostname "$1" && "$0" trace record -q -o "$1.hwt" -- sleep 0.02' "$HWTALLY" "$host"
	done
	assert_equal "$(hwtally trace merge --format jsonl a.hwt b.hwt |
		jq -sc 'map(select(.record == "point")) | [map(.host), map(.pid)] | map(unique | length)')" \
		'[2,1]'
	assert_equal "$(hwtally trace merge --format chrome a.hwt b.hwt | jq -c \
		'[.traceEvents[] | select(.name == "thread_name") | .args.name[-4:]] | unique')" \
		'["of a","of b"]'
}

@test "the manual's MPI job adds up, with an uncore event in it once" {
	need_cpu_wide
	need_breakpoints
	mock_pmu uncore_box "cpumask=$(online_cpus | head -n 1)" events/ticks=event=0
	ranks 3 stat --sysfs sys -e "$STORES,uncore_box/ticks/" --format jsonl -o rank-%r.jsonl -- \
		"$WORKLOAD" store 100
	hwtally report --format jsonl rank-*.jsonl >out.jsonl
	ticks=$(jq 'select(.index == 1) | .value' rank-0.jsonl)
	assert_readings "map(select(.statistic == \"sum\" and .index < 2) | [.value, .status]) ==
		[[300, \"ok\"], [$ticks, \"ok\"]]"
	hwtally report --format prometheus rank-*.jsonl >out.prom
	grep -q '_total{.*statistic="sum".*} 300$' out.prom
	need_program promtool
	promtool check metrics <out.prom
}
