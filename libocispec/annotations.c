#include "libocispec/annotations.h"

#define KEEP_GROUPS "run.oci.keep_original_groups"

bool oci_keeps_groups(const struct oci_config *config)
{
	const char *value = json_map_get(config->annotations, KEEP_GROUPS);

	return value && !streq(value, "0");
}

static bool is_honoured(const struct oci_config *config, const struct json_pair *annotation)
{
	/* A mount label is always applied with the option "context". Without a label, the type has no effect. */
	if (streq(annotation->key, "run.oci.mount_context_type"))
		return streq(annotation->value, "context") || text_empty(config->linux.mount_label);

	/* An empty name asks for no cgroup below the systemd scope, and this runtime never creates one. */
	if (streq(annotation->key, "run.oci.systemd.subgroup"))
		return text_empty(annotation->value);
	return streq(annotation->key, KEEP_GROUPS);
}

int oci_annotations_check(const struct oci_config *config)
{
	list_each (annotation, config->annotations)
		if (text_after(annotation->key, "run.oci.") && !is_honoured(config, annotation))
			return fail(
				"the annotation %s asks for an extension of crun that is not supported; remove it from "
				"the command or the image, or use crun for this container",
				annotation->key);
	return 0;
}
