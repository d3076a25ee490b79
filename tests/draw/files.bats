#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The sample page in a terminal, an XML parser, rsvg and a browser.

: "${SAMPLE:=$BATS_TEST_DIRNAME/../../build/tests/draw/draw-sample}"

MARKUP="</script><img src=x>\"'&<b>"
HOSTILE=$MARKUP$']]>\e[2J\xff\xef\xbf\xbf'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# Prints the document once its scripts have run. The console goes to console.log.
browse() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		"--user-data-dir=$PWD/profile" --enable-logging=stderr --virtual-time-budget=5000)
	((EUID != 0)) || flags+=(--no-sandbox)
	chromium "${flags[@]}" --dump-dom "file://$PWD/$1" 2>console.log
}

@test "text is ASCII unless the locale is UTF-8, and has no colour in a file" {
	LC_ALL=C "$SAMPLE" text >ascii
	LC_ALL=C.UTF-8 "$SAMPLE" text "$HOSTILE" >unicode
	[ "$(LC_ALL=C grep -c '[^ -~]' ascii)" = 0 ]
	[ "$(LC_ALL=C grep -c '[[:cntrl:]]' unicode)" = 0 ]
	grep -q '█' unicode
	grep -Eq '^  0 +0 +1,234 @ +0 +0$' ascii
	grep -Eq '^  3 +\? +0 +410 = +0$' ascii
}

@test "a terminal gets colour, unless NO_COLOR is set" {
	need script
	TERM=xterm NO_COLOR='' script -qec "'$SAMPLE' text" /dev/null </dev/null >coloured
	TERM=xterm NO_COLOR=1 script -qec "'$SAMPLE' text" /dev/null </dev/null >plain
	grep -q $'\e\\[38;5;' coloured
	[ "$(grep -c $'\e' plain)" = 0 ]
	grep -q Migrations plain
}

@test "the SVG is well formed, and names stay text" {
	need xmllint
	"$SAMPLE" svg "$HOSTILE" >page.svg
	xmllint --nonet --noout page.svg
	[[ $(xmllint --xpath 'string(/*/*[local-name()="title"])' page.svg) == "$MARKUP]]>\\x1b"* ]]
}

@test "rsvg draws the SVG without complaint" {
	need rsvg-convert
	"$SAMPLE" svg "$HOSTILE" >page.svg
	rsvg-convert -o page.png page.svg 2>errors
	[ -s page.png ]
	[ "$(grep -vc Fontconfig errors)" = 0 ]
}

@test "the page has its charts without its script" {
	"$SAMPLE" html | sed '/^<script>/,$d' >page.html
	grep -q '>1,234</text>' page.html
	grep -q '<title>50 to 60 ns: 3,546</title>' page.html
}

@test "in a browser, tooltips and the slider work, names stay text, and nothing is fetched" {
	need chromium
	{
		echo '<script>'
		cat "$BATS_TEST_DIRNAME/probe.js"
		echo '</script>'
	} >probe.html
	"$SAMPLE" html "$MARKUP" | sed '/^<body>$/r probe.html' >page.html
	browse page.html | sed -n '/^whole: /,/^errors: /{s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g; p}' >seen
	! grep -q 'No usable sandbox' console.log || skip "Chromium's sandbox does not work here"
	diff - seen <<-END
		whole: 1,234 migrations | from CPU 0 | to CPU 1
		zero: 0 migrations | from CPU 0 | to CPU 0
		missing: missing | from CPU 3 | to CPU 0
		thread: 12 % | thread $MARKUP | time 60 to 65 ms
		series: 2.5 s | total: 54 tasks (estimated), from 46 to 59 | $MARKUP: -2 tasks
		bin: 50 to 60 ns: 3,546
		layer: 234 migrations | from CPU 0 | to CPU 1 | time 0.1 to 0.2 s
		number: 234
		changed: true
		restored: true
		played: 2
		title: $MARKUP
		injected: 0
		requests: 0
		errors: 0
	END
	[ "$(grep -c ':CONSOLE' console.log)" = 0 ]
}
