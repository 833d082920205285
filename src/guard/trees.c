#include "guard/trees.h"

#include "util/path.h"

const char *guarded_tree_of(const struct oci_guards *guards, const char *path)
{
	return path_innermost(guards->trees, path);
}

const char *guarded_project_of(const struct oci_guards *guards, const char *path)
{
	return path_innermost(guards->projects, path);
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
