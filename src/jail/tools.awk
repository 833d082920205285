# Turns tools.txt into the tables that tools.h declares.

function refuse(problem) {
	print FILENAME ":" FNR ": " problem >"/dev/stderr"
	refused = 1
	exit 1
}

function c_list(text,    words, count, i, items) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++)
		items = items "\"" words[i] "\", "
	return "{ (const char *[]){ " items "NULL }, " count ", 0 }"
}

function end_line(    sides) {
	if (kind == "")
		return
	split(line, sides, "=")
	rows[kind] = rows[kind] "\t{ " c_list(sides[1]) ", " c_list(sides[2]) " },\n"
	counts[kind]++
}

BEGIN {
	split("variables programs installations moved ini toml xml shown trusted linked includes companions layout cache quiet", kinds)
	for (i in kinds)
		counts[kinds[i]] = 0
}

NF == 0 || /^[#[]/ { next }
/["\\]/ { refuse("expected no quote or backslash") }

/^\t/ {
	line = line $0
	next
}

{
	end_line()
	kind = $1
	line = substr($0, length(kind) + 1)
	if (!(kind in counts))
		refuse("there is no kind of line called " kind)
}

END {
	if (refused)
		exit 1
	end_line()
	print "#include \"jail/tools.h\""
	for (i = 1; i in kinds; i++)
		print "\nconst struct tool_lines tools_" kinds[i] " = { (const struct tool_line[]){\n" rows[kinds[i]] "}, " counts[kinds[i]] " };"
}
