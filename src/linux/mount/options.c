#include "linux/mount/options.h"

#include <sys/mount.h>

#include "util/text.h"

#ifndef MOUNT_ATTR_NOSYMFOLLOW
#define MOUNT_ATTR_NOSYMFOLLOW 0x00200000
#endif

/* Each of these also has a recursive form, with an "r" in front. */
static const struct attribute_option {
	const char *name, *recursive_name;
	struct mount_attributes change;
} attribute_options[] = {
#define OPTION(name, ...)           \
	{                           \
		name, "r" name,     \
		{                   \
			__VA_ARGS__ \
		}                   \
	}
	OPTION("ro", .set = MOUNT_ATTR_RDONLY),
	OPTION("rw", .clear = MOUNT_ATTR_RDONLY),
	OPTION("nosuid", .set = MOUNT_ATTR_NOSUID),
	OPTION("suid", .clear = MOUNT_ATTR_NOSUID),
	OPTION("nodev", .set = MOUNT_ATTR_NODEV),
	OPTION("dev", .clear = MOUNT_ATTR_NODEV),
	OPTION("noexec", .set = MOUNT_ATTR_NOEXEC),
	OPTION("exec", .clear = MOUNT_ATTR_NOEXEC),
	OPTION("nodiratime", .set = MOUNT_ATTR_NODIRATIME),
	OPTION("diratime", .clear = MOUNT_ATTR_NODIRATIME),
	OPTION("nosymfollow", .set = MOUNT_ATTR_NOSYMFOLLOW),
	OPTION("symfollow", .clear = MOUNT_ATTR_NOSYMFOLLOW),
	/* The access time is a field of three values, which is cleared whole and then set. */
	OPTION("noatime", .set = MOUNT_ATTR_NOATIME, .clear = MOUNT_ATTR__ATIME),
	OPTION("strictatime", .set = MOUNT_ATTR_STRICTATIME, .clear = MOUNT_ATTR__ATIME),
	OPTION("norelatime", .set = MOUNT_ATTR_STRICTATIME, .clear = MOUNT_ATTR__ATIME),
	OPTION("relatime", .set = MOUNT_ATTR_RELATIME, .clear = MOUNT_ATTR__ATIME),
	OPTION("atime", .set = MOUNT_ATTR_RELATIME, .clear = MOUNT_ATTR__ATIME),
	OPTION("nostrictatime", .set = MOUNT_ATTR_RELATIME, .clear = MOUNT_ATTR__ATIME),
#undef OPTION
};

static const struct trait_option {
	const char *name;
	unsigned traits;
} trait_options[] = {
	{ "bind", MOUNT_BIND },
	{ "rbind", MOUNT_BIND | MOUNT_RECURSIVE },
	{ "remount", MOUNT_REMOUNT },
	{ "tmpcopyup", MOUNT_COPY_UP },
	{ "idmap", MOUNT_IDMAP },
	{ "ridmap", MOUNT_IDMAP | MOUNT_IDMAP_RECURSIVE },
	{ "x-resolved", MOUNT_RESOLVED },
	{ "x-existing", MOUNT_EXISTING },
	{ "x-nofollow", MOUNT_NOFOLLOW },
	{ "x-watched", MOUNT_WATCHED },
	/* These ask for what happens anyway, or only steer the kernel's log. */
	{ "defaults", 0 },
	{ "notmpcopyup", 0 },
	{ "iversion", 0 },
	{ "noiversion", 0 },
	{ "loud", 0 },
	{ "silent", 0 },
};

static const struct propagation_option {
	const char *name;
	struct mount_propagation propagation;
} propagation_options[] = {
	{ "private", { MS_PRIVATE, false } },       { "rprivate", { MS_PRIVATE, true } },
	{ "slave", { MS_SLAVE, false } },           { "rslave", { MS_SLAVE, true } },
	{ "shared", { MS_SHARED, false } },         { "rshared", { MS_SHARED, true } },
	{ "unbindable", { MS_UNBINDABLE, false } }, { "runbindable", { MS_UNBINDABLE, true } },
};

/* The kernel takes these for any file system, so they travel as data. */
static const char *const superblock_options[] = {
	"async", "sync", "dirsync", "lazytime", "mand", "nomand", "nolazytime"
};

/* The later option wins. */
static void change_attributes(struct mount_attributes *attributes, struct mount_attributes change)
{
	attributes->set = (attributes->set & ~change.clear) | change.set;
	attributes->clear |= change.clear;
}

static bool parse_attribute(const char *name, struct mount_options *options)
{
	array_each (option, attribute_options) {
		bool recursive = streq(name, option->recursive_name);

		if (!recursive && !streq(name, option->name))
			continue;
		if (recursive)
			change_attributes(&options->tree, option->change);
		change_attributes(&options->top, option->change);
		return true;
	}
	return false;
}

static bool parse_trait(const char *name, struct mount_options *options)
{
	array_each (option, trait_options)
		if (streq(name, option->name)) {
			options->traits |= option->traits;
			return true;
		}
	return false;
}

bool mount_propagation_parse(const char *name, struct mount_propagation *propagation)
{
	array_each (option, propagation_options)
		if (streq(name, option->name)) {
			*propagation = option->propagation;
			return true;
		}
	return false;
}

struct mount_options mount_options_parse(const struct oci_mount *mount)
{
	struct mount_options options = { 0 };

	if (streq(mount->type, "bind"))
		options.traits |= MOUNT_BIND;
	if (mount->uid_mappings.count || mount->gid_mappings.count)
		options.traits |= MOUNT_IDMAP;

	list_each (name, mount->options) {
		struct mount_propagation propagation;

		if (!**name || parse_trait(*name, &options) || parse_attribute(*name, &options))
			continue;
		if (mount_propagation_parse(*name, &propagation))
			list_push(&options.propagation, propagation);
		else if (text_after(*name, "x-layer="))
			options.layer = text_after(*name, "x-layer=");
		else
			list_push(&options.data, *name);
	}
	return options;
}

bool mount_is_bind(const struct oci_mount *mount)
{
	return streq(mount->type, "bind") || strings_contain(mount->options, "bind") ||
	       strings_contain(mount->options, "rbind");
}

bool mount_is_read_only(const struct oci_mount *mount)
{
	return mount_options_parse(mount).top.set & MOUNT_ATTR_RDONLY;
}

bool mount_is_made_file(const struct oci_mount *mount)
{
	return (streq(mount->type, "text") || streq(mount->type, "copy")) && mount->source;
}

struct strings mount_option_names(void)
{
	struct strings names = { 0 };

	array_each (option, attribute_options) {
		list_push(&names, option->name);
		list_push(&names, option->recursive_name);
	}
	array_each (option, trait_options)
		if (!text_after(option->name, "x-"))
			list_push(&names, option->name);
	array_each (option, propagation_options)
		list_push(&names, option->name);
	array_each (name, superblock_options)
		list_push(&names, *name);
	return names;
}
