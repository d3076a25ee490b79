# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # Single quotes are for the guest's shell.

# topdown_sh SCRIPT: it has `topdown`, whose records go to out.jsonl.
topdown_sh() {
	guest_sh 'export XDG_DATA_HOME=/job
		topdown() { hwtally topdown --format jsonl --all-user "$@"; }; '"$1" >out.jsonl
}

findings() {
	jq -r 'select(.record == "finding") | [.pmu // empty, .name] | join(":")' out.jsonl | xargs
}
