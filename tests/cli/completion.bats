#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What the command offers to shells, and what bash and zsh make of it on a terminal.

load helpers

COMPLETIONS=$BATS_TEST_DIRNAME/../../completions

teardown() {
	[[ ! -S socket ]] || tmux -S socket kill-server
	common_teardown
}

# offers WORD...: the words that may replace the last, on one line.
offers() {
	hwtally --complete "$@" | tail -n +2 | cut -f 1 | paste -s -d ' '
}

commands() {
	local command
	for command in $(offers ''); do
		[[ $command == trace ]] || echo "$command"
	done
	offers trace '' | xargs -n 1 echo trace
}

@test "each command offers the options of its --help, and only formats that it takes" {
	local command format
	while read -ra command; do
		assert_equal "$(offers "${command[@]}" - | tr ' ' '\n' | grep -vx -- --help | sort)" \
			"$(hwtally "${command[@]}" --help | grep -oE '^  (    )?-[^ ]+(, -[^ ]+|$| )' |
				grep -oE -- '-[^ ,[]+' | sort)"
		[[ ${command[*]} != "trace record" ]] || continue
		assert_match "$(offers "${command[@]}" --format '')" csv
		for format in $(offers "${command[@]}" --format ''); do
			hwtally "${command[@]}" --format "$format" --help >/dev/null
		done
	done < <(commands)
}

@test "an option offers its choices" {
	assert_equal "$(offers trace merge --format '')" "jsonl csv cfa chrome"
	assert_equal "$(offers trace merge --decode '')" "migration number counter raw"
	assert_equal "$(offers trace report --format=)" "table jsonl csv svg html"
	assert_equal "$(offers freq --format co)" coolr
	assert_equal "$(offers freq --source '')" "auto perf-msr msr amperf cppc cycles cpufreq probe"
	assert_equal "$(offers stat --freq-source c)" "cppc cycles cpufreq"
}

@test "events come from the machine that the line names, and no name holds shell syntax" {
	mock_pmu mock events/good=event=2 'events/g;ls=event=2'
	assert_equal "$(offers stat --sysfs sys -e cs,mock/g)" mock/good/
	assert_equal "$(offers stat --sysfs absent -e mock/g)" ""
}

@test "an unknown command or option offers nothing, and no line at all is an error" {
	assert_equal "$(offers nothing -)$(offers stat --nothing=)$(offers stat -r '')" ""
	run --separate-stderr hwtally --complete
	assert_error 2 'for shells'
}

shows() {
	grep -Fxq -- "$1" < <(tmux -S socket capture-pane -p)
}

# completes TYPED EXPECTED: the line after a tab, where "^" marks the cursor.
completes() {
	tmux -S socket send-keys C-u \; send-keys -l "hwtally $1"$'\t^'
	eventually shows "> hwtally $2" || fail "$(tmux -S socket capture-pane -p)"
}

assert_completions() {
	need_program tmux
	mkdir bin folder
	ln -s "$(realpath "$HWTALLY")" bin/hwtally
	touch events.txt 'my run.hwt' follow bin/zzprogram
	chmod +x bin/zzprogram
	HOME=$PWD PATH=$PWD/bin:$PATH tmux -S socket -f /dev/null new-session -d -x 200 "$@" 3>&-
	eventually shows '>'

	completes 'doc' 'doctor ^'
	completes 'trace mer' 'trace merge ^'
	completes 'stat --per-so' 'stat --per-socket ^'
	completes 'bench -unr' 'bench -unroll_count ^'
	completes 'stat --format js' 'stat --format jsonl ^'
	completes 'trace merge --format=ch' 'trace merge --format=chrome ^'
	completes 'freq --source pr' 'freq --source probe ^'
	completes 'stat -e cs:u,task-c' 'stat -e cs:u,task-clock ^'
	completes 'stat -aepage-f' 'stat -aepage-faults ^'
	completes "top -e '{cs,page-f" "top -e '{cs,page-faults$CLOSING_QUOTE ^"
	completes 'stat -M ipc,TopdownL1,ip' 'stat -M ipc,TopdownL1,ipc ^'
	completes 'stat -e @eve' 'stat -e @events.txt ^'
	completes 'stat --output=eve' 'stat --output=events.txt ^'
	completes 'stat --sysfs fol' 'stat --sysfs folder/^'
	completes 'trace report my' 'trace report my\ run.hwt ^'
	completes 'stat -e cs:u -- zzp' 'stat -e cs:u -- zzprogram ^'
	completes 'stat --format=csv hwtally doc' 'stat --format=csv hwtally doctor ^'
}

@test "bash completes commands, options, values, names, files and the workload" {
	local library=/usr/share/bash-completion/bash_completion

	[[ -e $library ]] || skip "bash-completion is not installed"
	printf '%s\n' ". $library" ". '$COMPLETIONS/hwtally.bash'" "PS1='> '" 'unset HISTFILE' >rc
	CLOSING_QUOTE="'" assert_completions bash --rcfile rc
}

@test "zsh completes commands, options, values, names, files and the workload" {
	need_program zsh
	mkdir functions
	cp "$COMPLETIONS/hwtally.zsh" functions/_hwtally
	# shellcheck disable=SC2016 # zsh expands it
	printf '%s\n' 'fpath=(~/functions $fpath)' 'autoload compinit' 'compinit -uD' 'bindkey -e' \
		"PS1='> '" >.zshrc
	CLOSING_QUOTE='' assert_completions env -u ZDOTDIR zsh --no-globalrcs
}
