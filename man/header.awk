# SPDX-License-Identifier: MIT
# Makes manual pages in `folder` of the public headers: libhwtally-NAME for NAME.h. hwtally.h is
# long, so it gives libhwtally and a page for each of its parts. Prints each function and its page.

function begin_page(name, title) {
	page = name
	pages[++page_count] = page
	titles[page] = title
}

# @name is a parameter, and name() a function.
function marked(text,    result) {
	text = escaped(text)
	while (match(text, /@([a-z0-9]|\\_)+|hwt([a-z0-9]|\\_)+\(\)/)) {
		result = result substr(text, 1, RSTART - 1)
		if (substr(text, RSTART, 1) == "@")
			result = result "*" substr(text, RSTART + 1, RLENGTH - 1) "*"
		else
			result = result "*" substr(text, RSTART, RLENGTH - 2) "*()"
		text = substr(text, RSTART + RLENGTH)
	}
	return result text
}

# The lines of the last comment from @first on. Indented ones are a table, or continue a list item.
function prose(first, indent,    i, line, table, in_list, result) {
	for (i = first; i <= comment_count + 1; i++) {
		line = i <= comment_count ? comment[i] : ""
		if (line ~ /^ / && !in_list) {
			table = table line "\n"
			continue
		}
		if (table != "")
			result = result literal(table)
		table = ""
		if (line ~ /^- / || (in_list && line ~ /^  /)) {
			in_list = 1
			result = result indent substr(line, 1, 2) marked(substr(line, 3)) "\n"
		} else {
			in_list = 0
			result = result (line == "" ? "" : indent marked(line)) "\n"
		}
	}
	comment_count = 0
	return result
}

# A comment that documents no declaration introduces the header, or a part of it.
function end_plain_comment(    name) {
	if (!has_introduction) {
		has_introduction = 1
		body[page] = prose(1, "")
	} else if (is_main) {
		name = tolower(comment[1])
		sub(/[^a-z].*/, "", name)
		begin_page("libhwtally-" name, tolower(comment[1]))
		body[page] = prose(2, "")
	} else {
		body[page] = body[page] "## " comment[1] "\n\n" prose(2, "")
	}
}

# Its first line is the heading. The members of a type follow its comment.
function add_declaration(text,    name, members) {
	if (text ~ /[{]/) {
		members = text
		gsub(/\t/, "    ", members)
		gsub(/\/\*\*<?/, "/*", members)
		members = literal(members) "\n"
		sub(/ *[{].*/, "", text)
	} else if (text !~ /^#/ && match(text, /hwt_[a-z0-9_]+\(/)) {
		name = substr(text, RSTART, RLENGTH - 1)
		functions[page] = functions[page] (functions[page] == "" ? "" : ", ") escaped(name)
		print name, page
	}
	sub(/\n$/, "", text)
	gsub(/\n[ \t]*/, " ", text)
	body[page] = body[page] "*" escaped(text) "*\n" prose(1, "\t") members
}

FNR == 1 {
	header = FILENAME
	sub(/.*\//, "", header)
	is_main = header == "hwtally.h"
	has_introduction = is_hidden = 0
	if (is_main)
		begin_page("libhwtally", "Linux performance counters for C and C++")
	else
		begin_page("libhwtally-" substr(header, 1, length(header) - 2), "the calls of " header)
	next
}

# What stands in for the calls when they are compiled out.
/^#else/ { is_hidden = 1 }
/^#endif/ { is_hidden = 0 }
is_hidden { next }

declaration == "" && /^\/\*/ {
	in_comment = 1
	is_plain = $0 !~ /^\/\*\*/
	comment_count = 0
}
in_comment {
	in_comment = !sub(/ ?\*\/$/, "")
	is_edge = !in_comment || /^\/\*/
	sub(/^(\/\*\*?| \*) ?/, "")
	if ($0 != "" || !is_edge)
		comment[++comment_count] = $0
	if (!in_comment && is_plain)
		end_plain_comment()
	next
}

/^#define HWT_/ { add_declaration($0 "\n"); next }
declaration == "" && /^(#|$|extern "C"|}$)/ { next }
{ declaration = declaration $0 "\n" }
/^};/ || (declaration !~ /[{]/ && /;$/) {
	add_declaration(declaration)
	declaration = ""
}

END {
	for (i = 1; i <= page_count; i++) {
		page = pages[i]
		others = "*hwtally*(1)"
		for (n = 1; n <= page_count; n++) {
			if (n != i && (page == "libhwtally" || pages[n] == "libhwtally"))
				others = others ", *" pages[n] "*(3)"
		}
		file = folder "/" page ".scd"
		printf "%s", preamble(page, 3) heading("NAME") page >file
		printf "%s", (functions[page] == "" ? "" : ", ") functions[page] >file
		printf "%s", " - " escaped(titles[page]) "\n" heading("SYNOPSIS") >file
		printf "%s", literal("#include <hwtally/hwtally.h>\n\n" \
				     "cc ... $(pkg-config --cflags --libs hwtally)\n") >file
		printf "%s", heading("DESCRIPTION") body[page] heading("SEE ALSO") others "\n" >file
		close(file)
	}
}
