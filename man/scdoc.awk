# SPDX-License-Identifier: MIT
# Plain text in the syntax of scdoc(5).

function preamble(name, section) {
	return name "(" section ") \"hwtally " ENVIRON["VERSION"] "\" \"hwtally Manual\"\n"
}

function heading(title) {
	return "\n# " title "\n\n"
}

function escaped(text) {
	gsub(/[\\*_`+]/, "\\\\&", text)
	return text ~ /^[-.#|[\]:;]/ ? "\\" text : text
}

# @lines each end with a newline, and are shown as they are.
function literal(lines) {
	gsub(/[\\`]/, "\\\\&", lines)
	return "```\n" lines "```\n"
}

# A term, with its meaning indented below.
function item(term, meaning) {
	return term "\n\t" escaped(meaning) "\n\n"
}
