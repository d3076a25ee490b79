#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# As root, nothing is written through a link of another user. Each case plants its own links.

# shellcheck disable=SC2016,SC2034,SC2154

load helpers
load mock-tables

ARRAYS=$BATS_TEST_DIRNAME/../data/cfadata/basic

# Each of FOLDERS has the stranger's links `file`, `new`, `fifo` and `folder`, into ./private.
setup() {
	common_setup
	need_root "to give links away"
	unset SUDO_UID
	FOLDERS=(sticky open theirs)
	mkdir private "${FOLDERS[@]}"
	chmod 1777 sticky
	chmod 777 open
	echo kept >private/file
	mkfifo private/fifo
	for folder in "${FOLDERS[@]}"; do
		ln -s ../private/{file,new,fifo} "$folder"
		ln -s ../private "$folder/folder"
	done
	chown -h "$NOBODY" theirs {sticky,open,theirs}/*
	BEFORE=$(describe_private)
}

describe_private() {
	find private -printf '%p %s %m %T@ %C@\n' | sort
}

assert_untouched() {
	assert_equal "$(describe_private)" "$BEFORE"
}

# assert_refused ARGUMENT...: with each planted path in place of @.
assert_refused() {
	local path
	for path in sticky/file open/new theirs/file theirs/folder/new; do
		run --separate-stderr hwtally "${@/#@/$path}"
		assert_match "$status: $stderr" "^(2|125): .*another user's symbolic link"
	done
	assert_untouched
}

@test "no command writes its results through a planted link" {
	assert_refused stat -o @ true
	assert_refused stat --append -o @ true
	assert_refused stat --format prometheus -I 10 -o @ true
	assert_refused freq -o @ true
	assert_refused top -p $$ --interval-count 1 -o @
	assert_refused bench -asm nop -o @
	assert_refused list -o @
	assert_refused trace record -o @ true
	assert_refused trace merge -o @ "$ARRAYS"
	assert_refused trace report -o @ "$ARRAYS"
	assert_refused compare --save @ true
}

@test "a link that is planted while the command runs is not followed either" {
	run --separate-stderr hwtally stat -o sticky/out mv sticky/file sticky/out
	assert_error 125 "another user's symbolic link"
	assert_untouched
}

@test "root's own link does not lead on through a planted one" {
	ln -s theirs/folder own
	run --separate-stderr hwtally stat -o own/new true
	assert_error 125 "another user's symbolic link"
	HWTALLY_TRACE=own/new limited "${WORKLOAD%/*}/tracer" points 10
	assert_untouched
}

@test "the links of the user who called sudo are followed" {
	SUDO_UID=$NOBODY hwtally stat -e cs -o theirs/new true
	grep -q cs private/new
	SUDO_UID=1 run hwtally stat -o theirs/file true
	assert_status 125
}

@test "--control does not answer into a planted link" {
	fifos ctl
	run --separate-stderr hwtally stat --control fifo:ctl,sticky/fifo true
	assert_error 125 "another user's symbolic link"
}

@test "import makes no folder behind a planted link" {
	import_mock_tables
	for folder in "${FOLDERS[@]}"; do
		XDG_DATA_HOME=$PWD/$folder/folder/data run --separate-stderr hwtally import tables
		assert_error 2 "another user's symbolic link"
	done
	assert_untouched
}

@test "regions and trace points neither write nor stamp through a planted link" {
	for folder in "${FOLDERS[@]}"; do
		HWTALLY_STARTED=1 HWTALLY_OUTPUT=$folder/file HWTALLY_EVENTS=page-faults \
			run limited "${WORKLOAD%/*}/../regions/marked" begin a end a
		assert_match "$output" "another user's symbolic link"
		HWTALLY_TRACE=$folder/folder/new limited "${WORKLOAD%/*}/tracer" points 10
	done
	assert_untouched
}

@test "the folder of --regions is private, and has a new name each time" {
	for _ in 1 2; do
		TMPDIR=$PWD/sticky hwtally stat -q --regions sh -c \
			'stat -c "%a %n" "${HWTALLY_OUTPUT%/*}" >>folders'
	done
	assert_equal "$(sort -u folders | grep -c '^700 ')" 2
}
