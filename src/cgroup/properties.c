#include "cgroup/properties.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cgroup/dir.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	MICROSECONDS = 1000000,
	DEFAULT_PERIOD = 100000,
	CPUS_MAX = 8192,
};

struct conversion {
	struct strings *args;
	const char *name, *value;
	uint64_t v1_period;
};

void properties_add(struct strings *args, const char *name, const char *type, const char *value)
{
	list_push(args, name);
	list_push(args, type);
	list_push(args, value);
}

static void add_number(struct strings *args, const char *name, uint64_t number)
{
	properties_add(args, name, "t", arena_printf("%" PRIu64, number));
}

/* As the kernel reads it: "max" or -1 for no limit, and perhaps a suffix such as M. */
static bool parse_amount(const char *text, uint64_t *amount)
{
	static const char suffixes[] = "kKmMgGtT";
	size_t digits = strspn(text, "0123456789");
	const char *suffix = text[digits] ? strchr(suffixes, text[digits]) : NULL;
	int shift = suffix ? 10 * (int)((suffix - suffixes) / 2 + 1) : 0;

	*amount = UINT64_MAX;
	if (streq(text, "max") || streq(text, "-1"))
		return true;
	if (text[digits + !!suffix] || !text_to_number(arena_copy(text, digits), UINT64_MAX >> shift, amount))
		return false;
	*amount <<= shift;
	return true;
}

static bool convert_amount(const struct conversion *c)
{
	uint64_t amount;

	if (!parse_amount(c->value, &amount))
		return false;
	add_number(c->args, c->name, amount);
	return true;
}

/* "QUOTA [PERIOD]". systemd keeps whole percents across a reload, so it is rounded up to one. */
static bool convert_quota(const struct conversion *c)
{
	struct strings words = strings_split(c->value, " ");
	uint64_t quota, period = c->v1_period;

	if (words.count == 0 || !parse_amount(words.items[0], &quota) ||
	    (words.count > 1 && !parse_amount(words.items[1], &period)) || period == 0 || period > MICROSECONDS)
		return false;

	bool unlimited = quota > UINT64_MAX / MICROSECONDS / 2;
	add_number(c->args, "CPUQuotaPeriodUSec", period);
	add_number(c->args, c->name,
		   unlimited ? UINT64_MAX : (quota * 100 + period - 1) / period * (MICROSECONDS / 100));
	return true;
}

/* From "0-3,8" to the bytes of a bit mask. */
static bool convert_cpuset(const struct conversion *c)
{
	struct strings ranges = strings_split(c->value, ", \n"), bytes = { 0 };
	uint8_t mask[CPUS_MAX / 8] = { 0 };
	uint64_t first, last, highest = 0;

	list_each (range, ranges) {
		struct strings ends = strings_split(*range, "-");

		if (ends.count == 0 || !text_to_number(ends.items[0], CPUS_MAX - 1, &first) ||
		    !text_to_number(ends.items[ends.count - 1], CPUS_MAX - 1, &last))
			return false;
		for (uint64_t cpu = first; cpu <= last; cpu++)
			mask[cpu / 8] |= (uint8_t)(1 << cpu % 8);
		highest = last > highest ? last : highest;
	}
	for (size_t i = 0; i <= highest / 8; i++)
		list_push(&bytes, arena_printf("%u", mask[i]));
	properties_add(c->args, c->name, "ay", strings_join(bytes, " "));
	return true;
}

static bool add_for_disk(struct strings *args, const char *name, const char *disk, const char *value)
{
	uint64_t amount;

	if (!parse_amount(value, &amount))
		return false;
	properties_add(args, name, "a(st)", arena_printf("/dev/block/%s %" PRIu64, disk, amount));
	return true;
}

/* "MAJOR:MINOR KEY=RATE..." */
static bool convert_io_max(const struct conversion *c)
{
	static const struct json_pair names[] = {
		{ "rbps", "IOReadBandwidthMax" },
		{ "wbps", "IOWriteBandwidthMax" },
		{ "riops", "IOReadIOPSMax" },
		{ "wiops", "IOWriteIOPSMax" },
	};
	struct strings words = strings_split(c->value, " ");

	array_each (name, names) {
		const char *rate = strings_value(words, name->key);

		if (rate && !add_for_disk(c->args, name->value, words.items[0], rate))
			return false;
	}
	return true;
}

/* "[default] WEIGHT". A single disk's weight is left alone by systemd. */
static bool convert_io_weight(const struct conversion *c)
{
	struct conversion plain = *c;
	const char *rest = text_after(c->value, "default ");

	plain.value = rest ? rest : c->value;
	return strchr(c->value, ':') || convert_amount(&plain);
}

/* systemd derives BFQ's weight from IOWeight. The two agree up to 100, and then end at 1000 and 10000. */
static bool convert_bfq_weight(const struct conversion *c)
{
	uint64_t weight;

	if (text_to_number(c->value, 1000, &weight))
		add_number(c->args, c->name, weight <= 100 ? weight : 100 + (weight - 100) * 11);
	return true;
}

static bool convert_idle(const struct conversion *c)
{
	if (streq(c->value, "1"))
		add_number(c->args, c->name, 0);
	return true;
}

static bool convert_oom_group(const struct conversion *c)
{
	if (streq(c->value, "1"))
		properties_add(c->args, c->name, "s", "kill");
	return true;
}

/* A "?" marks a property that older versions of systemd refuse. */
static const struct {
	const char *file, *name;
	bool (*convert)(const struct conversion *);
} properties[] = {
	{ "pids.max", "TasksMax", convert_amount },
	{ "memory.min", "MemoryMin", convert_amount },
	{ "memory.low", "MemoryLow", convert_amount },
	{ "memory.high", "MemoryHigh", convert_amount },
	{ "memory.max", "MemoryMax", convert_amount },
	{ "memory.swap.max", "MemorySwapMax", convert_amount },
	{ "memory.oom.group", "?OOMPolicy", convert_oom_group },
	{ "cpu.weight", "CPUWeight", convert_amount },
	{ "cpu.idle", "?CPUWeight", convert_idle },
	{ "cpu.max", "CPUQuotaPerSecUSec", convert_quota },
	{ "cpuset.cpus", "AllowedCPUs", convert_cpuset },
	{ "cpuset.mems", "AllowedMemoryNodes", convert_cpuset },
	{ "io.weight", "IOWeight", convert_io_weight },
	{ "io.bfq.weight", "IOWeight", convert_bfq_weight },
	{ "io.max", NULL, convert_io_max },
	{ "memory.limit_in_bytes", "MemoryLimit", convert_amount },
	{ "cpu.shares", "CPUShares", convert_amount },
	{ "cpu.cfs_quota_us", "CPUQuotaPerSecUSec", convert_quota },
	{ "blkio.bfq.weight", "BlockIOWeight", convert_amount },
};

int properties_of_settings(struct strings *args, struct settings settings)
{
	struct conversion conversion = { .args = args, .v1_period = DEFAULT_PERIOD };

	list_each (setting, settings) {
		if (streq(setting->file, "cpu.cfs_period_us"))
			conversion.v1_period = control_number(setting->value, NULL);

		array_each (property, properties) {
			conversion.name = property->name;
			conversion.value = setting->value;
			if (streq(property->file, setting->file) && !property->convert(&conversion))
				return fail("\"%s\" is not a value for %s", setting->value, setting->file);
		}
	}
	return 0;
}

/* What systemd cannot express is left out, so that a reload never allows more than the policy. */
void properties_of_devices(struct strings *args, const struct device_policy *policy)
{
	if (policy->allow_by_default && policy->rules.count == 0)
		return;

	properties_add(args, "DevicePolicy", "s", policy->allow_by_default ? "closed" : "strict");
	list_each (rule, policy->rules) {
		const char *kind = rule->type == 'b' ? "block" : "char", *device;

		if (!rule->allow || (rule->major == DEVICE_ANY && rule->minor != DEVICE_ANY))
			continue;
		if (rule->major == DEVICE_ANY)
			device = arena_printf("%s-*", kind);
		else if (rule->minor == DEVICE_ANY)
			device = arena_printf("%s-%d", kind, rule->major);
		else
			device = arena_printf("/dev/%s/%d:%d", kind, rule->major, rule->minor);
		properties_add(args, "DeviceAllow", "a(ss)", arena_printf("%s %s", device, devices_access_text(rule)));
	}
}

static bool add_annotation(struct strings *args, const char *name, const char *value)
{
	const char *wide = text_after(value, "uint64 "), *narrow = text_after(value, "uint32 ");
	size_t length = strlen(value), name_length = strlen(name);
	uint64_t number;

	/* Unit files say TimeoutStopSec, and the bus says TimeoutStopUSec. */
	bool seconds = text_ends_with(name, "Sec") && !text_ends_with(name, "USec");

	if (streq(value, "true") || streq(value, "false"))
		properties_add(args, name, "b", streq(value, "true") ? "1" : "0");
	else if (length >= 2 && strchr("'\"", *value) && value[length - 1] == *value)
		properties_add(args, name, "s", arena_copy(value + 1, length - 2));
	else if (!text_to_number(wide ? wide : narrow ? narrow : value, seconds ? UINT32_MAX : UINT64_MAX, &number))
		return false;
	else if (seconds)
		add_number(args, arena_printf("%.*sUSec", (int)name_length - 3, name), number * MICROSECONDS);
	else
		properties_add(args, name, wide ? "t" : narrow ? "u" : "i", arena_printf("%" PRIu64, number));
	return true;
}

int properties_of_annotations(struct strings *args, struct json_map annotations)
{
	/*
	 * An image can set annotations under some engines, so only those on how the unit ends are taken.
	 * Others could lift a limit, or have systemd start a unit or reboot the host.
	 */
	struct strings taken = strings_of("TimeoutStopSec", "TimeoutStopUSec", "RuntimeMaxSec", "RuntimeMaxUSec",
					  "KillMode", "KillSignal", "SendSIGHUP", "CollectMode", "Description");

	list_each (pair, annotations) {
		const char *name = text_after(pair->key, "org.systemd.property.");

		if (name && !strings_contain(taken, name))
			return fail("the annotation %s is not supported; these properties are: %s", pair->key,
				    strings_join(taken, ", "));
		if (name && !add_annotation(args, name, pair->value ? pair->value : ""))
			return fail("the annotation %s needs a value such as true, 'text' or uint64 5", pair->key);
	}
	return 0;
}
