load review

# For more: tests/run --exec, and the same command with other seeds.
@test "random changes arrive as in a plain copy, by a patch and by applies that are killed on the way" {
	run user "$SOURCE/tests/review/random_changes.py" check 1 2 3 4
	assert_success
}
