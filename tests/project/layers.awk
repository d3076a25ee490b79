# Usage: awk -f layers.awk layers.txt FILE...   (from the top of the tree)
# Prints each #include that the table does not allow, and fails if there is one.

function layer_of(path,    layer, best) {
	for (layer in allowed) {
		if (index(path, layer) == 1 && substr(path, length(layer) + 1, 1) ~ /^[\/._]?$/ &&
		    length(layer) > length(best))
			best = layer
	}
	return best
}

function library_of(header,    library) {
	for (library in libraries) {
		if (index("<" header, substr(library, 1, length(library) - 1)) == 1)
			return library
	}
	return ""
}

# The project's file that the compiler would find, or "" for a header of the system.
function resolve(header,    folder) {
	folder = FILENAME
	sub(/[^\/]*$/, "", folder)
	if ((folder header) in exists)
		return folder header
	if (("cli/" header) in exists)
		return "cli/" header
	return ("lib/" header) in exists ? "lib/" header : ""
}

function complain(what) {
	print FILENAME ":" FNR ": " what
	failed = 1
}

BEGIN {
	for (i = 2; i < ARGC; i++)
		exists[ARGV[i]] = 1
}

FILENAME == ARGV[1] {
	if (/^(#|$)/)
		next
	allowed[$1] = " " $1 " "
	for (i = 2; i <= NF; i++) {
		allowed[$1] = allowed[$1] ($i ~ /^\+/ ? allowed[substr($i, 2)] : $i " ")
		if ($i ~ /^</)
			libraries[$i] = 1
	}
	next
}

FNR == 1 {
	from = layer_of(FILENAME)
	if (!from)
		complain("this file is in no layer")
}

from && /^[ \t]*#[ \t]*include/ {
	split($0, parts, /["<>]/)
	header = parts[2]
	path = resolve(header)
	to = path ? layer_of(path) : library_of(header)
	if (header ~ /\.\.\//)
		complain("name " header " from the top of lib/ or cli/")
	else if (to && !index(allowed[from], " " to " "))
		complain(from " may not include " to)
}

END {
	exit failed
}
