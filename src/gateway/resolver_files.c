#include "gateway/resolver_files.h"

#include <fcntl.h>

#include "gateway/gateway.h"
#include "net/gateway_protocol.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = 16 << 20
};

struct file {
	const char *path; /* NULL for an engine's file, which is bound into the container and so never replaced */
	int fd;
};

static struct file host_files[] = {
	[FILE_RESOLV_CONF] = { "/etc/resolv.conf", -1 }, [FILE_HOSTS] = { "/etc/hosts", -1 }
};
static struct file engine_files[] = { [FILE_RESOLV_CONF] = { NULL, -1 }, [FILE_HOSTS] = { NULL, -1 } };

void addresses_add(struct addresses *addresses, struct address address)
{
	for (size_t i = 0; i < addresses->count; i++)
		if (address_equal(addresses->items[i], address))
			return;
	if (addresses->count < ADDRESSES_MAX)
		addresses->items[addresses->count++] = address;
}

void resolver_files_adopt(enum resolver_file which, int fd)
{
	if (engine_files[which].fd < 0)
		engine_files[which].fd = fd;
	else
		close(fd);
}

/* Picks up a file that was replaced. If the gateway may no longer open files, it keeps the descriptor that it has. */
static void reopen(struct file *file)
{
	int fd = file->path ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	close_fd(&file->fd);
	file->fd = fd;
}

struct strings resolver_files_open(void)
{
	struct strings directories = { 0 };

	array_each (file, host_files) {
		const char *real = path_real(file->path);

		reopen(file);
		if (real && gateway.dials_from_host)
			list_push(&directories, path_parent(real));
	}
	return directories;
}

static struct file *in_use(enum resolver_file which)
{
	return gateway.dials_from_host ? &host_files[which] : &engine_files[which];
}

/* A file that cannot be read counts as empty. */
static struct strings read_lines(struct file *file)
{
	struct bytes content;

	reopen(file);
	if (lseek(file->fd, 0, SEEK_SET) < 0 || fd_read_all(file->fd, "a file", FILE_SIZE_MAX, &content) < 0)
		return (struct strings){ 0 };
	return strings_split(text_past_byte_order_mark(content.data), "\r\n");
}

static struct strings words_of(const char *line)
{
	return strings_split(arena_copy(line, strcspn(line, "#;")), " \t");
}

static struct resolver_settings read_settings(struct file *file)
{
	struct resolver_settings settings = { 0 };
	struct strings lines = read_lines(file);

	list_each (line, lines) {
		struct strings words = words_of(*line);
		struct address server;

		if (words.count < 2)
			continue;
		if (streq(words.items[0], "nameserver") && address_parse(words.items[1], &server))
			addresses_add(&settings.servers, server);
		else if (streq(words.items[0], "search") || streq(words.items[0], "domain"))
			settings.search = strings_from(words.items + 1);
	}
	return settings;
}

/* On a container's loopback the workload itself could answer, and so choose where an allowed name leads. */
static void add_outside_servers(struct addresses *servers, const struct addresses *listed)
{
	for (size_t i = 0; i < listed->count; i++)
		if (!address_is_loopback(listed->items[i]))
			addresses_add(servers, listed->items[i]);
}

struct resolver_settings resolver_settings(void)
{
	struct resolver_settings listed = read_settings(in_use(FILE_RESOLV_CONF));
	struct resolver_settings settings = { .search = listed.search };

	if (gateway.dials_from_host) {
		if (!listed.servers.count)
			addresses_add(&listed.servers, address_loopback(AF_INET));
		return listed;
	}

	/*
	 * Docker's resolver knows the neighbours. It passes other names to the host's servers, but from
	 * inside the container's network, where the firewall stops it. So we ask the host's servers next.
	 */
	settings.through_docker = address_equal(listed.servers.items[0], address_from_ipv4(DOCKER_RESOLVER));
	if (settings.through_docker) {
		addresses_add(&settings.servers, listed.servers.items[0]);
		listed = read_settings(&host_files[FILE_RESOLV_CONF]);
	}
	add_outside_servers(&settings.servers, &listed.servers);
	return settings;
}

struct hosts_line {
	struct address address;
	struct host_names names;
};

static struct hosts_line parse_hosts_line(const char *text)
{
	struct strings words = words_of(text);
	struct hosts_line line = { 0 };
	struct host_name name;

	if (!words.count || !address_parse(words.items[0], &line.address))
		return line;
	for (size_t i = 1; i < words.count; i++)
		if (host_name_parse(words.items[i], strlen(words.items[i]), &name))
			list_push(&line.names, name);
	return line;
}

void hosts_find_addresses(const struct host_name *name, struct addresses *found)
{
	void *mark = arena_mark();
	struct strings lines = read_lines(in_use(FILE_HOSTS));

	list_each (text, lines) {
		if (!strcasestr(*text, name->text))
			continue;

		struct hosts_line line = parse_hosts_line(*text);
		list_each (listed, line.names)
			if (streq(listed->text, name->text))
				addresses_add(found, line.address);
	}
	arena_release(mark);
}

struct host_names hosts_find_names(struct address address)
{
	struct strings lines = read_lines(in_use(FILE_HOSTS));
	struct address_text wanted = address_text(address);
	struct host_names names = { 0 };

	list_each (text, lines) {
		/* An IPv6 address has many spellings, so every line with a colon must be parsed. */
		if (!strstr(*text, wanted.text) && !strchr(*text, ':'))
			continue;

		struct hosts_line line = parse_hosts_line(*text);
		list_each (name, line.names)
			if (address_equal(line.address, address))
				list_push(&names, *name);
	}
	return names;
}
