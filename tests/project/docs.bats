#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Runs the commands that the manual shows, and follows its links.

# Variables come from helpers.bash and `run`.
# shellcheck disable=SC2153,SC2154

load ../cli/helpers

pages() {
	printf '%s\n' "$SOURCE"/*.md "$SOURCE"/docs/*.md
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
	background "$WORKLOAD" sleep 10000000
	export REAL_HWTALLY=$HWTALLY TARGET_PID=$PID LOG=$PWD/log GITHUB_STEP_SUMMARY=summary.md
	furnish
	while read -r page; do
		commands_of "$page" >page.sh
		PAGE=${page#"$SOURCE/"} PATH=$PWD/bin:$PATH bash page.sh </dev/null >/dev/null 2>stderr || true
		refute_match "$page: $(grep -E '^page.sh' stderr)" page.sh
	done < <(pages)
	ran=$(grep -c '^ok' log)
	assert_equal "$(grep -v '^ok\|^lacking' log)" ''
	((ran > 50)) || fail "only $ran commands ran"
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
	for page in "$SOURCE"/docs/*.md; do
		grep -qF "(docs/${page##*/})" "$SOURCE/README.md" || fail "$page is not in the README"
	done
}

@test "each source file that the pages for contributors name exists" {
	local name missing=()

	cd "$SOURCE"
	while read -r name; do
		[[ $(find lib cli python module simulator tests examples -path "*/$name" -o -path "$name") ]] || missing+=("$name")
	done < <(grep -ohP '(?<=\x60)[\w/]+\.[ch](?=\x60)' docs/architecture.md CONTRIBUTING.md | sort -u)
	assert_equal "missing: ${missing[*]}" 'missing: '
}
