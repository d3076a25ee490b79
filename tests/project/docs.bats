#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Runs the commands that the manual shows, and follows its links.

# Variables come from helpers.bash and `run`.
# shellcheck disable=SC2153,SC2154

load ../cli/helpers

pages() {
	printf '%s\n' "$SOURCE"/*.md "$SOURCE"/docs/*/*.md
}

# A page's `sh` blocks that use hwtally, and the lines after a "$ " in its other blocks.
commands_of() {
	awk '
		/^```/ {
			if (inside && block ~ /hwtally |HWTALLY_/)
				printf "%s", block
			inside = !inside
			is_shell = $0 == "```sh"
			block = ""
			next
		}
		inside && is_shell { block = block $0 "\n" }
		inside && !is_shell && /^\$ hwtally / { block = block substr($0, 3) "\n" }
	' "$1"
}

# What the pages take for granted: programs to measure, files to read, and tools of the reader's.
furnish() {
	local name
	mkdir -p bin base head
	cp "$SOURCE/tests/project/docs/hwtally" "$SOURCE/tests/project/docs/mpirun" bin
	ln -s mpirun bin/srun
	for name in bin/make bin/javac benchmark base/benchmark head/benchmark app warm-up solver; do
		printf '#!/bin/sh\nexec "%s" thread name cc1 touch 50 sleep 2 end join\n' "$WORKLOAD" >"$name"
		chmod +x "$name"
	done
	# shellcheck disable=SC2016 # Its clone is the sample, whatever the address.
	printf '#!/bin/bash\n[[ $1 != clone || ! -d ${!#} ]] || cp -rL perfmon/. "${!#}"\n' >bin/git
	chmod +x bin/git
	for name in cc pkg-config sudo systemctl; do
		ln -s /bin/true "bin/$name"
	done
	mkdir tests tests/guest && ln -s /bin/true tests/guest/run
	ln -s "$BUILD/examples/regions" program
	ln -s "$BUILD/examples/trace_points" server
	ln -s "$SOURCE/tests/promises/samples/tables" perfmon
	ln -s "$SOURCE/tests/data/cfadata/basic" .cfadata
	printf 'page-faults\ntask-clock\n' >mesh-events.txt
	printf 'name,code\nnop,nop\n' >snippets.csv
	tar --no-same-owner -xzf "$SOURCE/tests/data/machines/intel-adl-hybrid.tar.gz"
	mv intel-adl-hybrid alder-lake
	mkdir logs
	cp "$SOURCE/tests/promises/samples/stat.jsonl" counts.jsonl
	cp counts.jsonl logs
	mkdir results
	for name in old.json new.json results/1.json; do
		cp "$SOURCE/tests/fuzz/seeds/saved/hyperfine.json" "$name"
	done
	sed -i '/"true"/d; s/^    },$/    }/' old.json new.json
	"$HWTALLY" compare -r 5 --save branch.jsonl ./benchmark >/dev/null
	cp counts.jsonl f
	cp "$SOURCE/tests/promises/samples/threads.jsonl" top.jsonl
}

@test "each command that the manual shows runs, or lacks only hardware or permission" {
	local page ran
	need_counting
	[[ -z $SANITIZE ]] || skip "the other tests cover these paths under the sanitizers"
	export REAL_HWTALLY=$HWTALLY LOG=$PWD/log GITHUB_STEP_SUMMARY=summary.md
	furnish
	while read -r page; do
		commands_of "$page" >page.sh
		# A workload ends by itself after a while, so each page gets a new one.
		background "$WORKLOAD" sleep 10000000
		PAGE=${page#"$SOURCE/"} TARGET_PID=$PID PATH=$PWD/bin:$PATH \
			bash page.sh </dev/null >/dev/null 2>stderr || true
		refute_match "$page: $(grep -E '^page.sh' stderr)" page.sh
	done < <(pages | grep -vF tutorial.md)
	ran=$(grep -c '^ok' log)
	assert_equal "$(grep -v '^ok\|^lacking' log)" ''
	((ran > 50)) || fail "only $ran commands ran"
}

gates_in() {
	grep -E '^Gate (passed|failed)' "$1" | cut -d: -f1
}

@test "the tutorial's commands succeed as typed, and its gates decide as it shows" {
	local page=$SOURCE/docs/guides/tutorial.md
	need_counting
	need_simulator
	need_program gcc
	awk '/^```/ { is_shell = $0 == "```sh"; next } is_shell || sub(/^\$ /, "")' "$page" >page.sh
	mkdir bin && ln -s "$HWTALLY" bin/hwtally
	PATH=$PWD/bin:$PATH bash -e page.sh >printed 2>&1 || fail "$(<printed)"
	assert_equal "$(gates_in printed)" "$(gates_in "$page")"
	assert_equal "$(gates_in printed | tail -1)" 'Gate passed'
}

# The value of the enum constant FILE:NAME. A size is in bytes.
constant() {
	local value
	value=$(grep -oP "^\s*${1#*:} = \K[\d <]+" "$SOURCE/${1%:*}") || value=-1
	[[ $1 != *_MIB ]] || value="($value) << 20"
	echo $((value))
}

# The numbers in a text. Sizes are in bytes.
figures_in() {
	grep -oP '\d[\d,]*( [KMG]i?B)?' <<<"$1" | tr -d ', B' | numfmt --from=auto
}

@test "each figure in the tables of limits is that of the code" {
	local what limit start names name values rows=0
	local constants=$SOURCE/tests/project/docs/limits.txt

	while IFS='|' read -r _ what limit _; do
		values=()
		while IFS='|' read -r start names; do
			[[ $what == " $start"* ]] || continue
			for name in $names; do
				values+=("$(constant "$name")")
			done
		done <"$constants"
		assert_equal "$what: $(figures_in "$limit" | xargs)" "$what: ${values[*]}"
		rows=$((rows + 1))
	done < <(grep '^| ' "$SOURCE/docs/reference/limits.md" | grep -v '^| What |')
	assert_equal "$rows" "$(grep -vc '^#' "$constants")"
}

# Prints those of the words on standard input that the files do not have in backquotes.
undocumented_in() {
	sort -u | comm -23 - <(grep -ohP '\x60[^\x60]+\x60' "$@" | tr -d '\140' | sort -u) | xargs
}

@test "the manual describes each column of the records, and each code of a remark" {
	local codes

	cd "$SOURCE"
	assert_equal "$(awk '$1 == "column" { print $4 }' tests/promises/interface.txt |
		undocumented_in docs/reference/{output,records}.md docs/guides/trace*.md)" ''
	codes=$(grep -rPzoh '(remarks_add\([^,]+,\s*|absence_code = |define REMARK_\w+ )"\K\w+' lib cli | tr '\0' '\n')
	assert_match "$codes" processes_left
	assert_equal "$(undocumented_in docs/reference/output.md <<<"$codes")" ''
}

@test "each link leads to a file, and to a heading in it" {
	local page link file anchor
	while read -r page; do
		while read -r link; do
			file=${link%%#*}
			file=${file:+$(dirname "$page")/$file}
			[[ -e ${file:=$page} ]] || fail "$page: there is no $link"
			[[ $link == *#* ]] || continue
			anchor=${link#*#}
			sed -nE 's/^#+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' |
				grep -qxF -- "$anchor" || fail "$page: there is no heading for $link"
		done < <(grep -oE '\]\([^):]+\)' "$page" | sed -E 's/^..|.$//g')
	done < <(pages)
}

@test "the README is short, and names every page" {
	local page
	(($(wc -l <"$SOURCE/README.md") <= 160))
	for page in "$SOURCE"/docs/*/*.md; do
		grep -qF "(${page#"$SOURCE/"})" "$SOURCE/README.md" || fail "$page is not in the README"
	done
}

@test "each source file that the pages for contributors name exists" {
	local name missing=()

	cd "$SOURCE"
	while read -r name; do
		[[ $(find lib cli python module simulator tests examples -path "*/$name" -o -path "$name") ]] || missing+=("$name")
	done < <(grep -ohP '(?<=\x60)[\w/]+\.[ch](?=\x60)' docs/internals/architecture.md CONTRIBUTING.md | sort -u)
	assert_equal "missing: ${missing[*]}" 'missing: '
}
