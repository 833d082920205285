#include "linux/mount/options.h"

#include <sys/mount.h>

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
	{ "src-nofollow", MOUNT_SOURCE_NOFOLLOW },
	{ "dest-nofollow", MOUNT_DESTINATION_NOFOLLOW },
	{ "copy-symlink", MOUNT_SOURCE_NOFOLLOW | MOUNT_COPY_SYMLINK },
	{ "x-resolved", MOUNT_RESOLVED },
	{ "x-read-only-later", MOUNT_READ_ONLY_LATER },
	{ "x-nofollow", MOUNT_NOFOLLOW },
	{ "x-watched", MOUNT_WATCHED },
	/* These ask for what happens anyway, or only affect what the kernel logs. */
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

/* The kernel takes these for any file system, so they are passed as data. */
static const char *const superblock_options[] = {
	"async", "sync", "dirsync", "lazytime", "mand", "nomand", "nolazytime"
};

/* The kernel ignores these on a bind under every runtime, as it does the superblock's options. */
static const char *const tmpfs_options[] = { "mode=", "size=", "nr_blocks=", "nr_inodes=", "uid=", "gid=" };

/* An engine acts on these volume options itself, and some engines then leave them in the config. */
static const char *const engine_options[] = {
	"z", "Z", "U", "copy", "nocopy", "cached", "consistent", "delegated", NULL,
};

/* Of two options that disagree, the later one wins. */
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

static bool is_ignored_on_bind(const char *option)
{
	array_each (start, tmpfs_options)
		if (text_after(option, *start))
			return true;
	array_each (name, superblock_options)
		if (streq(option, *name))
			return true;
	return false;
}

int mount_options_check(const struct oci_mount *mount, struct strings *ignored)
{
	const struct mount_options options = mount_options_parse(mount);
	const bool bind = options.traits & MOUNT_BIND;

	if ((options.traits & MOUNT_COPY_UP) && (bind || !streq(mount->type, "tmpfs")))
		return fail("the option tmpcopyup works only on a tmpfs; remove it");
	if ((options.traits & MOUNT_SOURCE_NOFOLLOW) && !bind)
		return fail("the options copy-symlink and src-nofollow work only on a bind mount; remove them");

	/* A bind shares its file system with the host. As in fstab, an option that starts with "x-" is a comment. */
	list_each (option, options.data) {
		if (!bind || text_after(*option, "x-") || strings_contain(strings_from(engine_options), *option))
			continue;
		if (!is_ignored_on_bind(*option))
			return fail("the option %s cannot be applied to a bind mount; remove it", *option);
		list_push(ignored, arena_printf("%s on %s", *option, mount->destination));
	}
	return 0;
}

struct strings mount_tmpfs_caps(uint64_t bytes)
{
	/* A file with any content takes a page, so this allows as many such files as fit, and some to spare. */
	const uint64_t inodes = bytes / 4096 + 1024;

	return strings_of(arena_printf("size=%" PRIu64, bytes), arena_printf("nr_inodes=%" PRIu64, inodes));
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
