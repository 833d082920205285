/* Our readers of git's formats, against git itself on random input. */
#include <fcntl.h>

#include "git/index.h"
#include "git/merge.h"
#include "project/glob.h"
#include "unit.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"

#define PICK(array) ((array)[random_below(array_count(array))])

static char directory[] = "/tmp/like-git.XXXXXX";

static const char *shell(const char *script, const char *input)
{
	const struct program program = {
		.path = "sh",
		.args = strings_of("sh", "-c", script),
		.env = strings_of("PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"),
		.directory = directory,
		.input = bytes_from(input),
	};
	struct bytes output;

	assert_int_equal(program_run(&program, &output), 0);
	return output.data;
}

static const char *random_pattern(void)
{
	static const char *const parts[] = { "a",  "b",  "ab",   "*",      "?",   "**", "**",
					     "a*", "*b", "[!a]", "[a-b]*", "\\a", ".*", "*.?" };
	struct strings chosen = { 0 };

	for (size_t count = 1 + random_below(3); count > 0; count--)
		list_push(&chosen, PICK(parts));
	return arena_printf("%s%s%s%s", random_below(4) ? "" : "/", strings_join(chosen, "/"),
			    random_below(4) ? "" : "/", random_below(8) ? "" : "  ");
}

TEST(a_glob_covers_what_git_check_ignore_does)
{
	const struct strings paths =
		strings_split(shell("git init -q; for x in a b ab .a; do for y in a b; do mkdir -p $x/$y/a $x/$y/ab;"
				    "touch $x/ab $x/a.b $x/$y/b $x/$y/a/b $x/$y/ab/.a; done; done; touch c a.b;"
				    "find . -mindepth 1 -name .git -prune -o -printf '%y%P\\n'",
				    ""),
			      "\n");
	struct strings names = { 0 };

	list_each (path, paths)
		list_push(&names, *path + 1);

	for (int round = 0; round < 300; round++) {
		const char *pattern = random_pattern();
		struct strings covered = strings_of(pattern);
		struct globs globs = { 0 };
		struct glob glob;

		assert_int_equal(glob_parse(pattern, &glob), 0);
		list_push(&globs, glob);
		list_each (path, paths)
			if (globs_cover(globs, *path + 1, **path == 'd'))
				list_push(&covered, *path + 1);

		const char *input = arena_printf("%s\n%s\n", pattern, strings_join(names, "\n"));
		assert_string_equal(arena_printf("%s\n", strings_join(covered, "\n")),
				    shell("IFS= read -r line; printf '%s\\n' \"$line\" >.git/info/exclude;"
					  "printf '%s\\n' \"$line\"; git check-ignore --stdin || :",
					  input));
	}
}

static const char *as_git_lists(const char *text)
{
	struct git_settings settings;
	struct strings lines = { 0 };

	if (git_config_parse(bytes_from(text), &settings) < 0)
		return "refused";
	list_each (setting, settings)
		list_push(&lines, arena_printf("%s%s%s\n", git_setting_key(setting), setting->value ? "=" : "",
					       setting->value ? setting->value : ""));
	return strings_join(lines, "");
}

/* A setting that git sees and we do not would reach the host. */
TEST(a_configuration_holds_the_settings_that_git_lists)
{
	static const char *const pieces[] = {
		"\nKey=", "\nk = v", "\n", "\r\n", "\\\n", "\\\r\n", " ",     "\"\"",    "\" #\"",           "\"",
		"#",      ";",       "v",  "\\n",  "\\\\", "\\\"",   "\n[A]", "\n[a.B]", "\n[a \"B\\\"]\"]", "\f"
	};

	for (int round = 0; round < 400; round++) {
		struct strings text = strings_of("[s]k=");

		for (size_t count = random_below(9); count > 0; count--)
			list_push(&text, PICK(pieces));
		assert_string_equal(as_git_lists(strings_join(text, "")),
				    shell("list=$(git config -f - --list && echo .) && printf %s "
					  "\"${list%.}\" || printf refused",
					  strings_join(text, "")));
	}
}

static const char *read_text(const char *path)
{
	struct bytes text;

	assert_int_equal(file_read(AT_FDCWD, path_join(directory, path), 1 << 20, &text), 0);
	return text.data;
}

#define GIT "git -c user.name=a -c user.email=a@b -c protocol.file.allow=always "

TEST(what_daily_work_writes_in_a_configuration_is_harmless)
{
	static const char *const commands[] = {
		"git init -q .",
		"git remote add -t main --no-tags origin \"file://$PWD/../source\"",
		"git fetch -q --filter=blob:none origin",
		"git checkout -q -t origin/main",
		"git branch -q -t topic && git branch -m topic other && git branch -q -D other",
		(GIT "submodule -q add \"$PWD/../source\" lib"),
		"git worktree add -q --track -b side ../side origin/main",
		"git sparse-checkout set --sparse-index d",
		"git submodule -q deinit -f lib",
	};
	const char *config = "";

	shell("git init -q -b main source; cd source; touch a; git add a;" GIT "commit -qm a;"
	      "git config uploadpack.allowFilter true; mkdir ../work",
	      "");
	array_each (command, commands) {
		shell(arena_printf("cd work; %s", *command), "");

		struct git_merge merge = { config, read_text("work/.git/config"), config, .held = config };
		assert_int_equal(git_merge(&merge), 0);
		assert_string_equal(merge.new_real, merge.after);
		config = merge.new_real;
	}
	assert_non_null(strstr(config, "partialclonefilter"));

	shell("git clone -q --mirror --filter=blob:none \"file://$PWD/source\" mirror", "");
	struct git_merge merge = { "", read_text("mirror/config"), "", "", .nested = true };
	assert_int_equal(git_merge(&merge), 0);
	assert_string_equal(merge.new_real, merge.after);
}

static enum git_tracking tracking(const char *git_dir, const char *path, bool with_content)
{
	cleanup_fd int at = open(path_join(directory, git_dir), O_PATH | O_DIRECTORY);
	cleanup_fd int file = with_content ? open(arena_printf("%s/tree/%s", directory, path), O_RDONLY) : -1;

	assert_true(at >= 0 && with_content == (file >= 0));
	return git_index_tracking(at, path, file);
}

/* In a split index, the second step replaces a run of shared entries and some single ones, deletes some, and adds. */
static const char make_index[] =
	"set -e; read hash version split; export GIT_DIR=$PWD/$hash$version$split GIT_WORK_TREE=$PWD/tree; cd tree;"
	"git init -q --object-format=$hash; git config splitIndex.maxPercentChange 100;"
	"git update-index --add --cacheinfo 100644,$(git hash-object /dev/null),a;"
	"old=$(git hash-object /dev/null); seq -f \"100644 $old\td/file-%g\" 100 599 | git update-index --index-info;"
	"git update-index --index-version $version --$split;"
	"{ seq -f d/file-%g 100 299; seq -f d/file-%g 300 7 599; seq -f d/file-%g 600 620; } |"
	"	git update-index --add --info-only --stdin;"
	"seq -f d/file-%g 290 11 599 | git update-index --force-remove --stdin;"
	"[ $version = 2 ] || git update-index --skip-worktree a;"
	"git ls-files -s d | sed \"s/.* $old .*\t/M/; s/.*\t/U/\"";

TEST(an_index_of_any_version_hash_and_split_tracks_what_git_lists)
{
	static const char *const kinds[] = { "sha1 2 no-split-index", "sha1 3 split-index", "sha1 4 split-index",
					     "sha256 2 split-index", "sha256 4 no-split-index" };

	shell("mkdir -p tree/d; for n in $(seq 100 640); do echo $n >tree/d/file-$n; done", "");
	array_each (kind, kinds) {
		const struct strings listed = strings_split(shell(make_index, arena_printf("%s\n", *kind)), "\n");
		const char *git_dir = strings_join(strings_split(*kind, " "), "");
		int seen[3] = { 0 };

		for (int number = 100; number <= 640; number++) {
			const char *path = arena_printf("d/file-%d", number);
			enum git_tracking expected = GIT_UNTRACKED;

			if (strings_contain(listed, arena_printf("M%s", path)))
				expected = GIT_MODIFIED;
			if (strings_contain(listed, arena_printf("U%s", path)))
				expected = GIT_UNMODIFIED;
			assert_int_equal(tracking(git_dir, path, true), expected);
			seen[expected]++;
		}
		assert_true(seen[GIT_UNTRACKED] > 30 && seen[GIT_MODIFIED] > 30 && seen[GIT_UNMODIFIED] > 30);
		assert_int_equal(tracking(git_dir, "d/file-100", false), GIT_MODIFIED);
		assert_int_equal(tracking(git_dir, "d", false), GIT_UNTRACKED);
	}
}

TEST(a_large_file_is_modified_and_a_hostile_index_tracks_nothing)
{
	shell("mkdir -p tree link fifo damaged; cd tree; git init -q; head -c 1048576 /dev/zero >fits;"
	      "head -c 1048577 /dev/zero >large; git add fits large; git update-index --split-index;"
	      "cp .git/sharedindex.* ../damaged; cp .git/sharedindex.* ../link;"
	      "ln -s ../tree/.git/index ../link; mkfifo ../fifo/index",
	      "");
	assert_int_equal(tracking("tree/.git", "fits", true), GIT_UNMODIFIED);
	assert_int_equal(tracking("tree/.git", "large", true), GIT_MODIFIED);
	assert_int_equal(tracking("link", "fits", true), GIT_UNTRACKED);
	assert_int_equal(tracking("fifo", "fits", true), GIT_UNTRACKED);

	struct bytes index;
	int untracked = 0;
	assert_int_equal(file_read(AT_FDCWD, path_join(directory, "tree/.git/index"), 1 << 20, &index), 0);
	cleanup_fd int fd = open(path_join(directory, "damaged/index"), O_WRONLY | O_CREAT, 0600);
	for (int round = 0; round < 1000; round++) {
		char *damaged = arena_copy(index.data, index.size);

		damaged[random_below(index.size)] = (char)random_below(256);
		assert_int_equal(pwrite(fd, damaged, index.size, 0), index.size);
		assert_int_equal(tracking("damaged", "other", false), GIT_UNTRACKED);
		untracked += tracking("damaged", "fits", false) == GIT_UNTRACKED;
	}
	assert_in_range(untracked, 1, 999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_glob_covers_what_git_check_ignore_does),
		cmocka_unit_test(a_configuration_holds_the_settings_that_git_lists),
		cmocka_unit_test(what_daily_work_writes_in_a_configuration_is_harmless),
		cmocka_unit_test(an_index_of_any_version_hash_and_split_tracks_what_git_lists),
		cmocka_unit_test(a_large_file_is_modified_and_a_hostile_index_tracks_nothing),
	};

	if (!mkdtemp(directory))
		return 1;

	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	return tree_remove(AT_FDCWD, directory) < 0 || failed;
}
