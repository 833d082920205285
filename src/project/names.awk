# Turns names.txt into the C arrays that names.h declares.

function refuse(problem) {
	print FILENAME ":" FNR ": " problem >"/dev/stderr"
	exit 1
}

function end_array() {
	if (in_array)
		print "\tNULL\n};"
}

BEGIN { print "#include <stddef.h>\n\n#include \"project/names.h\"" }

NF == 0 { source = "" }
NF == 0 || $1 == "#" { next }

/^\[[a-z]+\]$/ {
	end_array()
	in_array = 1
	print "\nconst char *const names_" substr($0, 2, length($0) - 2) "[] = {"
	next
}

$1 == "source:" {
	source = $2
	next
}

{
	if (source == "")
		refuse("the pattern has no source; put a \"source:\" line above it")
	if (NF > 1 || /["\\]/)
		refuse("expected one pattern, with no quote or backslash")
	print "\t\"" $1 "\","
}

END { end_array() }
