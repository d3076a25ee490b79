# SPDX-License-Identifier: MIT
# Makes the manual page `page` of a command's --help and the file `prose`. What that file has before
# its first heading is the description, and the rest follows the options.

function end_item() {
	if (term != "")
		items = items item(term, meaning)
	term = meaning = ""
}

# "-o, --output FILE" has its flags in bold, and its value in italics.
function option_term(text,    count, words, i, comma, result) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++) {
		comma = sub(/,$/, "", words[i]) ? "," : ""
		result = result (i > 1 ? " " : "") \
			(words[i] ~ /^-/ ? "*" escaped(words[i]) "*" : "_" escaped(words[i]) "_") comma
	}
	return result
}

NR == 1 {
	summary = $0
	sub(/^hwtally: /, "", summary)
	summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
	next
}
/^$/ { part = ""; next }
/^Examples:$/ { part = "examples"; next }
part == "examples" { examples = examples substr($0, 3) "\n"; next }
/^Usage: / { usage = substr($0, 8); sub(/ +$/, "", usage); next }

/^[A-Z]+ may also be / { end_item(); items = items escaped($0) "\n\n"; next }
/^[^ ].*:$/ {
	end_item()
	if (usage ~ / COMMAND \[OPTIONS\]$/)
		part = "commands"
	else if ($0 != "Options:")
		items = items "## " substr($0, 1, length($0) - 1) "\n\n"
	next
}
part == "commands" {
	end_item()
	has_commands = 1
	term = "*" page "-" $1 "*(1)"
	meaning = $0
	sub(/^ *[^ ]+ +/, "", meaning)
	next
}
/^  (    )?-/ {
	end_item()
	sub(/^ +/, "")
	gap = index($0 "  ", "  ")
	term = option_term(substr($0, 1, gap - 1))
	$0 = substr($0, gap)
}
term != "" && /^ / {
	sub(/^ +/, "")
	meaning = meaning (meaning == "" ? "" : " ") $0
}

END {
	end_item()
	while ((getline line <prose) > 0) {
		while ((at = index(line, "@DOCS@")))
			line = substr(line, 1, at - 1) escaped(ENVIRON["DOCS"]) substr(line, at + 6)
		if (rest != "" || line ~ /^# /)
			rest = rest line "\n"
		else
			description = description line "\n"
	}
	printf "%s", preamble(page, 1) heading("NAME") page " - " escaped(summary) "\n"
	printf "%s", heading("SYNOPSIS") escaped(usage) "\n"
	if (description != "")
		printf "%s", heading("DESCRIPTION") description
	printf "%s", heading("EXAMPLES") literal(examples)
	printf "%s", heading(has_commands ? "COMMANDS" : "OPTIONS") items rest
}
