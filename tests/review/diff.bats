# shellcheck disable=SC2016
load review

@test "git applies the patch of random edits to 200 files" {
	put edit.py 'import pathlib, random, sys
random.seed(sys.argv[1])
for number in range(200):
    path = pathlib.Path(f"file{number}")
    lines = path.read_bytes().splitlines(True) if path.exists() else []
    words = [b"", b"}", b"-- a", b"++ b", b"\\ c", b"d\r", b"\0\xff"] + [b"%d" % n for n in range(number)]
    for _ in range(random.randrange(12)):
        at = random.randint(0, len(lines))
        lines[at:at + random.randrange(4)] = [word + b"\n" for word in random.choices(words, k=random.randrange(20))]
    path.write_bytes(b"".join(lines)[:random.choice([None, None, -1])])'
	user python3 edit.py before
	review 'python3 edit.py after'
	cp -r . "$BATS_TEST_TMPDIR/copy"
	sandbox diff work | git -C "$BATS_TEST_TMPDIR/copy" apply --whitespace=nowarn
	refute diff -rq . "$BATS_TEST_TMPDIR/copy"
	sandbox apply work
	diff -r . "$BATS_TEST_TMPDIR/copy"
}

@test "hunks are those that diff -u prints" {
	put file "$(seq 40)"
	local edit='1d; 8s/$/x/; 16s/$/x/; 30a new'
	review "sed -i '$edit' file"
	assert_equal "$(sandbox diff work | tail -n +4)" "$(sed "$edit" file | diff -u file - | tail -n +3)"
}
