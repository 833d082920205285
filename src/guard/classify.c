#include "guard/classify.h"

#include "util/fail.h"
#include "util/hash.h"

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const *const secrets = PATTERNS(".env", ".env.*", ".env~");

static const char *const *const templates =
	PATTERNS("*.example", "*.sample", "*.template", "*.tmpl", "*.dist", "*.defaults", "*.schema");

/* clang-format off */
static const char *const *const trusted = PATTERNS(
	".agent-runc.json", ".envrc",
	/* editors */
	".vscode", ".idea", ".zed", ".devcontainer", ".devcontainer.json",
	/* agents */
	".mcp.json", ".claude", ".codex", ".cursor", ".gemini", ".opencode", "opencode.json", ".aider.conf.yml",
	/* what git's hooks are commonly told to run */
	".githooks", ".husky", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml");
/* clang-format on */

/* Packages ship such files by accident, nobody opens them as projects, and they must stay removable. */
static const char *const *const dependencies = PATTERNS("node_modules/", "site-packages/");

static int add(struct classifier *classifier, struct globs *globs, struct strings patterns)
{
	classifier->fingerprint = hash_text(classifier->fingerprint, "");
	list_each (pattern, patterns) {
		struct glob glob;

		if (glob_parse(*pattern, &glob) < 0)
			return fail_within("\"%s\"", *pattern);
		list_push(globs, glob);
		classifier->fingerprint = hash_text(classifier->fingerprint, *pattern);
	}
	return 0;
}

int classifier_init(struct classifier *classifier, const struct oci_guard_globs *globs)
{
	*classifier = (struct classifier){ .fingerprint = HASH_START };

	if (add(classifier, &classifier->secrets, strings_from(secrets)) < 0 ||
	    add(classifier, &classifier->templates, strings_from(templates)) < 0 ||
	    add(classifier, &classifier->trusted, strings_from(trusted)) < 0 ||
	    add(classifier, &classifier->dependencies, strings_from(dependencies)) < 0 ||
	    add(classifier, &classifier->mask, globs->mask) < 0 ||
	    add(classifier, &classifier->unmask, globs->unmask) < 0 ||
	    add(classifier, &classifier->protect, globs->protect) < 0)
		return -1;
	return add(classifier, &classifier->unprotect, globs->unprotect);
}

unsigned classify(const struct classifier *classifier, const char *path, bool directory)
{
	bool unmasked = globs_cover(classifier->unmask, path, directory);
	bool unprotected = globs_cover(classifier->unprotect, path, directory);
	bool own = !globs_cover(classifier->dependencies, path, directory);
	unsigned classes = unmasked && unprotected ? GUARD_EXEMPT : 0;

	/* A directory called .env is a Python environment. */
	if (!unmasked && own && !directory && globs_match(classifier->secrets, path, false) &&
	    !globs_match(classifier->templates, path, false))
		classes |= GUARD_SECRET;
	if (!unmasked && globs_cover(classifier->mask, path, directory))
		classes |= GUARD_MASKED;
	if (!unprotected && ((own && globs_cover(classifier->trusted, path, directory)) ||
			     globs_cover(classifier->protect, path, directory)))
		classes |= GUARD_PROTECTED;
	return classes;
}

bool classifier_names(const struct classifier *classifier, const char *path, bool directory)
{
	return globs_match(classifier->secrets, path, directory) || globs_match(classifier->trusted, path, directory) ||
	       globs_match(classifier->mask, path, directory) || globs_match(classifier->protect, path, directory) ||
	       (directory &&
		(globs_match(classifier->unmask, path, true) || globs_match(classifier->unprotect, path, true)));
}
