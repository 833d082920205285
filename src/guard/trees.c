#include "guard/trees.h"

#include "util/path.h"

static const char *innermost(struct strings directories, const char *path)
{
	const char *found = NULL;

	list_each (directory, directories)
		if (path_below(path, *directory) && (!found || path_below(*directory, found)))
			found = *directory;
	return found;
}

const char *guarded_tree_of(const struct oci_guards *guards, const char *path)
{
	return innermost(guards->trees, path);
}

const char *guarded_project_of(const struct oci_guards *guards, const char *path)
{
	return innermost(guards->projects, path);
}

bool guarded_is_writable(const struct oci_guards *guards, const char *path)
{
	list_each (tree, guards->trees)
		if (path_below(path, *tree) && !strings_contain(guards->frozen, *tree))
			return true;
	return false;
}

bool guarded_any_writable(const struct oci_guards *guards)
{
	return guards->frozen.count < guards->trees.count;
}
