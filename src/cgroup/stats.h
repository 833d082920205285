/* What a container uses, in the shape of runc's `events`, and which limits it has run into. */
#pragma once

#include "cgroup/cgroup.h"

struct stats_stall {
	double avg10, avg60, avg300;
	uint64_t total;
};

struct stats_pressure {
	struct stats_stall some, full;
};

/* Times are in nanoseconds. */
struct stats_cpu_usage {
	uint64_t total, kernel, user;
	struct LIST(uint64_t) per_cpu;
};

struct stats_throttling {
	uint64_t periods, throttled_periods, throttled_time;
};

struct stats_cpu {
	struct stats_cpu_usage usage;
	struct stats_throttling throttling;
	struct stats_pressure *psi;
};

struct stats_usage {
	uint64_t limit, usage, max, failcnt;
};

struct stats_counter {
	const char *key;
	uint64_t value;
};

struct stats_memory {
	uint64_t cache;
	struct stats_usage usage, swap, kernel, kernel_tcp; /* `swap` counts memory too */
	struct LIST(struct stats_counter) raw;
	struct stats_pressure *psi;
};

struct stats_pids {
	uint64_t current, limit; /* 0 for no limit */
};

struct stats_transfer {
	uint64_t major, minor;
	const char *op;
	uint64_t value;
};
struct stats_transfers LIST(struct stats_transfer);

struct stats_io {
	struct stats_transfers bytes, operations;
	struct stats_pressure *psi;
};

struct stats_hugepages {
	const char *size; /* such as "2MB"; the key in JSON */
	uint64_t usage, max, failcnt;
};

struct cgroup_stats {
	struct stats_cpu cpu;
	struct stats_memory memory;
	struct stats_pids pids;
	struct stats_io io;
	struct LIST(struct stats_hugepages) hugepages;
};

extern const struct json_type cgroup_stats_type;

/* The figures of a controller that the cgroup lacks stay 0. */
int cgroup_stats(const struct cgroup *cgroup, struct cgroup_stats *stats);

/* These count from the cgroup's creation. Read them early, because systemd removes a cgroup once it is empty. */
uint64_t cgroup_oom_kills(const struct cgroup *cgroup);
uint64_t cgroup_refused_forks(const struct cgroup *cgroup);

/* Poll `fd` for `events`, then call cgroup_oom_watch_read. Without a memory controller `fd` is -1. */
struct cgroup_oom_watch {
	int fd;
	short events;
	uint64_t seen;
};

int cgroup_oom_watch(const struct cgroup *cgroup, struct cgroup_oom_watch *watch);

/* How often memory has run out since the last call. Once the cgroup is gone, it closes `fd` and leaves -1. */
uint64_t cgroup_oom_watch_read(const struct cgroup *cgroup, struct cgroup_oom_watch *watch);
