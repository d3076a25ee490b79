#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# compare --simulate, as an ordinary user.

# Variables come from the helpers and `run`; single quotes are for jq and the command's shell.
# shellcheck disable=SC2016,SC2154

load helpers

BASE='./planted 200000 000'
SLOWER='./planted 200000 900' # by 0.2 %, all of it in parse()

setup() {
	common_setup
	cp "${WORKLOAD%/*}/planted" "${WORKLOAD%/*}/../regions/marked" .
	drop_privileges
	need_simulator
}

# compare STATUS ARGUMENT...: leaves the records in out.jsonl.
compare() {
	run --separate-stderr hwtally compare --format jsonl -o out.jsonl "${@:2}"
	assert_status "$1"
}

# records KIND FILTER
records() {
	jq -c "select(.record == \"$1\") | $2" out.jsonl
}

@test "a regression of 0.2 % fails the gate after two runs, and its function is named" {
	compare 1 --simulate --fail-above 0.1 "$BASE" "$SLOWER"
	assert_equal "$(records verdict '[.name, .method, .verdict, .gate, .runs, .low == .ratio]')" \
		'["instructions","exact","higher","fail",2,true]'
	assert_equal "$(records function '[.function, .difference % 900, .value - .baseline_value == .difference]')" \
		'["parse",0,true]'
	assert_readings 'length == 2 and all(.source == "simulated" and .elapsed == null)' \
		".[1].value - .[0].value == $(records function .difference)"
	for format in table markdown csv html; do
		run -1 hwtally compare --simulate --fail-above 0.1 --format $format "$BASE" "$SLOWER"
		assert_match "$output" 'most in parse'
		[[ $format == html ]] || assert_match "${output#*exact}" parse
	done
}

@test "identical commands pass a gate of 0, an improvement passes, and each runs twice" {
	compare 0 --simulate -e instructions,stores --fail-above 0 "$BASE" "$BASE"
	assert_equal "$(records verdict '[.ratio, .gate]' | xargs)$(records function .)" '[1,pass] [1,pass]'
	compare 0 --simulate --fail-above 0.1 "$SLOWER" "$BASE"
	assert_equal "$(records function '.difference < 0')" true
	compare 0 --simulate --shell 'echo >>a' 'echo >>b'
	assert_equal "$(cat a b | wc -l)" 4
}

@test "two runs that get in each other's way are made again, one after the other" {
	# The first two runs wait for each other, and then one of them fails.
	fifos meeting
	cat >script <<-'END'
		[ -e met ] && exit
		if mkdir first 2>/dev/null; then read -r _ <meeting; else echo >meeting; touch met; exit 1; fi
	END
	compare 0 --simulate --fail-above 1 'sh script' 'sh script'
	assert_equal "$(records verdict '[.method, .runs]')" '["exact",2]'
}

@test "counts that do not repeat get the usual statistics" {
	# Each run has one more line to read.
	compare 3 --simulate --fail-above 0.1 --max-runs 4 --prepare 'echo >>lines' --input lines --shell \
		'while read -r _; do :; done' 'while read -r _; do :; done'
	assert_equal "$(records verdict '[.method, .runs]')" '["sequential",4]'
	assert_match "$(records warning .reason)" 'differ from run to run'
}

@test "a baseline from another day and host keeps the counts and the functions" {
	compare 0 --simulate --save today.jsonl "$BASE"
	jq -c 'if .record == "meta" then .host = "a" | .kernel = "5.4" | .started = "2024-01-01T00:00:00Z"
		else . end' today.jsonl >old.jsonl
	compare 0 --simulate --fail-above 0 --baseline old.jsonl "$BASE"
	assert_equal "$(records warning .)" ''
	compare 1 --simulate --fail-above 0.1 --baseline old.jsonl --save new.jsonl "$SLOWER"
	assert_equal "$(records function .function)" '"parse"'
	compare 1 --saved old.jsonl new.jsonl --fail-above 0.1
	assert_equal "$(records verdict .method) $(records function .function)" '"exact" "parse"'
	hwtally report --format jsonl --history old.jsonl new.jsonl >out.jsonl || true
	assert_readings 'length == 2'
	run -0 hwtally report new.jsonl
	refute_match "$output" parse
	for options in '--by function' '--where function=parse' '--format csv'; do
		# shellcheck disable=SC2086
		run -0 hwtally report $options new.jsonl
		assert_match "$output" parse
	done
}

@test "a file of stat serves too, with a warning if it has one run" {
	# shellcheck disable=SC2086
	hwtally stat --simulate --format jsonl -o one.jsonl $BASE
	compare 1 --simulate --fail-above 0.1 --baseline one.jsonl "$SLOWER"
	assert_match "$(records warning .reason)" 'has one run'
}

@test "a simulated count is never compared with a measured one" {
	compare 0 --simulate --save simulated.jsonl "$BASE"
	jq -c 'select(.function == null) | if .record == "reading" then del(.source, .reason) | .status = "ok" else . end' \
		simulated.jsonl >measured.jsonl
	compare 2 --simulate --fail-above 1 --baseline measured.jsonl "$BASE"
	assert_match "$stderr" 'only one of the two counts is simulated'
	compare 2 --saved simulated.jsonl measured.jsonl
	assert_match "$stderr" 'only one of the two counts is simulated'
}

@test "a partial count or a failing command passes no gate" {
	cp planted setuid
	chmod u+s setuid
	compare 2 --simulate --fail-above 1 "$BASE" 'sh -c "./setuid 1 1; :"'
	assert_match "$stderr" 'setuid is setuid'
	compare 2 --simulate "$BASE" ./planted
	assert_match "$stderr" 'failed with status 2'
}

@test "a region is gated exactly" {
	[[ $(ldd marked) != *asan* ]] || skip "the other tests cover these paths under the sanitizers"
	compare 1 --simulate -e stores --region a --fail-above 0.1 \
		'./marked begin a store 10000 end a store 5000' './marked begin a store 10020 end a'
	assert_readings '.[1].value - .[0].value == 20'
	assert_equal "$(records verdict .method)" '"exact"'
}

commit() {
	git add .
	git commit -qm "$1"
}

# A repository whose `make install` installs this build, which saves compiling it again.
make_hwtally_repository() (
	git init -q published
	cd published || exit
	printf 'install:\n\tcmake --install "%s" --prefix "$(PREFIX)"\n' "${SIMULATOR%/*}" >Makefile
	commit hwtally
)

# Its HEAD merges a slower render() into a target that has since made parse() faster.
make_pull_request() (
	git init -q -b main project
	cd project || exit
	cat >benchmark.c <<-'END'
		volatile int sink;
		void parse(void) { for (int i = 0; i < 200000; i++) sink++; }

		void render(void) { for (int i = 0; i < 100000; i++) sink--; }
		int main(void) { parse(); render(); }
	END
	commit start
	git branch topic
	sed -i '/void parse/s/200000/100000/' benchmark.c
	commit target
	git checkout -q topic
	sed -i '/void render/s/100000/100500/' benchmark.c
	commit change
	git checkout -q -b merge main
	git merge -q --no-edit topic
)

# With HWTALLY_URL set to a repository of this project, the job builds that from its source.
@test "the manual's workflow goes from a checkout to a failing job that names the function" {
	local page=$BATS_TEST_DIRNAME/../../docs/guides/simulate.md
	need_program git
	need_program make
	need_program cmake
	export GIT_CONFIG_GLOBAL=$PWD/gitconfig GITHUB_STEP_SUMMARY=$PWD/summary
	export PREFIX=$PWD/prefix PATH=$PWD/prefix/bin:$PATH
	git config --global user.name test
	git config --global user.email test@example.org
	make_hwtally_repository
	make_pull_request
	{
		echo 'sudo() { [[ $1 == apt-get ]] || "$@"; }'
		sed -n '/run: |/,/^```/s/^          //p' "$page" |
			sed "s|\${{ vars.HWTALLY_URL }}|${HWTALLY_URL:-file://$PWD/published}|"
	} >job
	git clone -q --depth "$(sed -n 's/ *fetch-depth: //p' "$page")" "file://$PWD/project" runner/checkout
	cd runner/checkout
	run -1 env -u MAKEFLAGS -u BUILD bash -eo pipefail ../../job
	assert_equal "$(type -P hwtally)" "$PREFIX/bin/hwtally"
	assert_match "$(<"$GITHUB_STEP_SUMMARY")" 'Gate failed: instructions .*most in render.*\| *render *\|'
	refute_match "$(<"$GITHUB_STEP_SUMMARY")" parse
}
