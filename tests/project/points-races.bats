#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The threads of trace points under ThreadSanitizer, which a whole build need not have for it.

@test "threads that start, trace, drop points and end have no race" {
	[ -z "$SANITIZE" ] || skip "it runs in the build that has no other sanitizer"
	cd "$BATS_TEST_TMPDIR"
	echo 'int main(void) { return 0; }' | "$CC" -fsanitize=thread -x c - -o empty &&
		setarch -R ./empty || skip "ThreadSanitizer does not work here"
	"$CC" -fsanitize=thread -O1 -g -D_GNU_SOURCE -I"$SOURCE/lib" -I"$SOURCE/include" \
		"$SOURCE"/lib/instrument/trace*.c "$SOURCE/tests/workloads/tracer.c" \
		"$BUILD/lib/libhwtally-internal.a" -pthread -lm -ldl -o tracer

	local steps=(threads 1 4 30000 threads 100 4 5 points 10 fork 10 leave-running null-name)

	HWTALLY_TRACE=trace setarch -R ./tracer threads 2 4 20000 interrupted 5
	"$BUILD/hwtally" trace merge --format csv -o rows trace
	[ "$(grep -c ,worker, rows)" -eq 160000 ]
	export TSAN_OPTIONS=atexit_sleep_ms=0
	HWTALLY_TRACE=busy setarch -R ./tracer "${steps[@]}"
	HWTALLY_TRACE=small setarch -R prlimit --fsize=5000 ./tracer "${steps[@]}" 2>&1 | cat
	[ "${PIPESTATUS[0]}" -eq 0 ]
	HWTALLY_TRACE=/proc/none setarch -R ./tracer "${steps[@]}"
	HWTALLY_TRACE='' setarch -R ./tracer setenv late "${steps[@]}"
}
