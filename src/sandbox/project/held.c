#include "sandbox/project/held.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "project/review/layer.h"
#include "project/review/sandbox.h"
#include "util/arena.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/text.h"

static struct strings common_to(struct strings first, struct strings second)
{
	struct strings common = { 0 };

	list_each (text, first)
		if (strings_contain(second, *text))
			list_push(&common, *text);
	return common;
}

/* Runs may differ in their patterns, and the record keeps the strictest of them all. */
static struct oci_kept merged(const struct sandbox *sandbox, const struct oci_kept *kept)
{
	const struct oci_kept *old = sandbox->record.format ? &sandbox->record.kept : kept;

	return (struct oci_kept){
		.project = kept->project,
		.layers = kept->layers,
		.trees = strings_union(old->trees, kept->trees),
		.mask = strings_union(old->mask, kept->mask),
		.protect = strings_union(old->protect, kept->protect),
		.unmask = common_to(old->unmask, kept->unmask),
		.unprotect = common_to(old->unprotect, kept->unprotect),
	};
}

static bool is_up_to_date(const struct sandbox *sandbox, const struct oci_kept *kept)
{
	const struct oci_kept wanted = merged(sandbox, kept);

	list_each (layer, kept->layers)
		if (access(path_join(sandbox_layer_path(sandbox->path, layer->covered), LAYER_UPPER), F_OK) < 0)
			return false;
	return streq(json_encode(&oci_kept_type, &wanted, JSON_PRETTY).data,
		     json_encode(&oci_kept_type, &sandbox->record.kept, JSON_PRETTY).data);
}

static int update(struct sandbox *sandbox, const struct oci_kept *kept)
{
	if (sandbox->record.format && sandbox_follow_project(sandbox, kept->project) < 0)
		return -1;

	sandbox->record.kept = merged(sandbox, kept);
	if (sandbox_save(sandbox) < 0)
		return -1;
	list_each (layer, kept->layers)
		if (sandbox_make_layer(sandbox, layer) < 0)
			return -1;
	return 0;
}

int held_begin(const struct container *container, const struct oci_kept *kept)
{
	struct sandbox sandbox;

	(void)container;
	const int found = sandbox_open_optional(&sandbox, kept->directory);
	if (found < 0)
		return -1;
	sandbox_close(&sandbox);
	if (found && is_up_to_date(&sandbox, kept))
		return 0;

	if (sandbox_open_locked(&sandbox, kept->directory, true) < 0)
		return -1;
	const int result = update(&sandbox, kept);
	sandbox_close(&sandbox);
	return result;
}

void held_end(const struct container *container, const struct oci_kept *kept)
{
	(void)container;
	(void)kept;
}
