# SPDX-License-Identifier: MIT
# Saved results with known values, for the tests of report.

load helpers

# report ARGUMENT...: leaves the records in out.jsonl.
report() {
	hwtally report --format jsonl "$@" >out.jsonl
}

# level NAME VALUE [MEMBERS]: a reading without a rate.
level() {
	printf '{"record":"reading","time":1,"elapsed":1,"name":"%s","value":%s,"status":"ok"%s}\n' \
		"$1" "$2" "${3:+,$3}"
}

reading() {
	level "$1" "$2" "\"rate\":$2${3:+,$3}"
}

# stream HOST START VALUE...: an interval for each second, and then a total.
stream() {
	local start=$2 second=0 value
	echo "{\"record\":\"meta\",\"schema\":1,\"command\":\"stat\",\"host\":\"$1\"}"
	for value in "${@:3}"; do
		reading cs "$value" "\"unix_time\":$((start + ++second))"
	done
	reading cs 1000 "\"unix_time\":$((start + second)),\"span\":\"total\""
}

# job N: rank R switches 10 (R + 1) times in R + 1 seconds.
job() {
	mkdir job
	awk -v n="$1" 'BEGIN {
		for (r = 0; r < n; r++) {
			file = "job/" r ".jsonl"
			printf "{\"record\":\"meta\",\"schema\":1,\"rank\":%d,\"ranks\":%d}\n", r, n >file
			printf "{\"record\":\"reading\",\"elapsed\":%d,\"name\":\"cs\",\"value\":%d," \
				"\"status\":\"ok\",\"rate\":10,\"host\":\"h%d\",\"rank\":%d}\n",
				r + 1, 10 * (r + 1), r, r >file
			close(file)
		}
	}'
}

# A rate is computed anew from the value as it was written, so its last digit may differ.
without_rates() {
	jq -c 'select(.record == "reading") | del(.rate)' "$1"
}
