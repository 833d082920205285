#include "container/feature.h"

int features_launch(enum feature_stage stage, struct launch *launch)
{
	for (const struct feature *const *feature = feature_table; *feature; feature++)
		if ((*feature)->launch[stage] && (*feature)->launch[stage](launch) < 0)
			return -1;
	return 0;
}

void features_tear_down(enum feature_teardown stage, const struct container *container)
{
	for (const struct feature *const *feature = feature_table; *feature; feature++)
		if ((*feature)->teardown[stage])
			(*feature)->teardown[stage](container);
}

const struct feature *feature_of_mount_type(const char *type)
{
	for (const struct feature *const *feature = feature_table; *feature; feature++)
		if ((*feature)->mount_type && streq((*feature)->mount_type, type))
			return *feature;
	return NULL;
}
