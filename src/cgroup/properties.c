#include "cgroup/private.h"

#define ANNOTATION_PREFIX "org.systemd.property."

enum {
	MICROSECONDS = 1000000,
	DEFAULT_PERIOD = 100000,
	CPUS_MAX = 8192,
};

/* One value on its way to the property `name`. A convert function returns false if the value is malformed. */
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

/* Parses a number as the kernel does: "max" or -1 means no limit, and a suffix such as M is allowed. */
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

/* The value is "QUOTA [PERIOD]". systemd keeps only whole percents across a reload, so the quota is rounded up. */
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

/* Converts a list such as "0-3,8" to the bytes of a bit mask. */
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

/* The value is "MAJOR:MINOR KEY=RATE...". */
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

/* The value is "[default] WEIGHT". A single disk's weight needs no property, because systemd leaves it alone. */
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

/* The text between the quotes of a GVariant string, or NULL. Escapes and control characters are not accepted. */
static const char *unquote(const char *value)
{
	const size_t length = strlen(value);

	if (length < 2 || !strchr("'\"", *value) || value[length - 1] != *value)
		return NULL;
	if (strchr(value, '\\') || !streq(text_printable(value), value))
		return NULL;
	return arena_copy(value + 1, length - 2);
}

/* GVariant may put a type before a number, as in "uint64 5". The property decides the type, so that word is skipped. */
static bool parse_integer(const char *value, uint64_t max, uint64_t *number)
{
	const struct strings words = strings_split(value, " ");

	if (words.count == 2 && strings_contain(strings_of("int32", "uint32", "int64", "uint64"), words.items[0]))
		value = words.items[1];
	return text_to_number(value, max, number);
}

static bool convert_boolean(const struct conversion *c)
{
	if (!streq(c->value, "true") && !streq(c->value, "false"))
		return false;
	properties_add(c->args, c->name, "b", streq(c->value, "true") ? "1" : "0");
	return true;
}

static bool convert_string(const struct conversion *c)
{
	const char *text = unquote(c->value);

	if (!text)
		return false;
	properties_add(c->args, c->name, "s", text);
	return true;
}

static bool convert_signal(const struct conversion *c)
{
	uint64_t number;

	if (!parse_integer(c->value, INT32_MAX, &number))
		return false;
	properties_add(c->args, c->name, "i", arena_printf("%" PRIu64, number));
	return true;
}

/* Unit files give times in seconds, as TimeoutStopSec, but D-Bus knows only microseconds, as TimeoutStopUSec. */
static bool convert_time(const struct conversion *c)
{
	const bool in_seconds = !text_ends_with(c->name, "USec");
	const int stem = (int)(strlen(c->name) - strlen(in_seconds ? "Sec" : "USec"));
	const uint64_t unit = in_seconds ? MICROSECONDS : 1;
	uint64_t number;

	if (!parse_integer(c->value, UINT64_MAX / unit, &number))
		return false;
	add_number(c->args, arena_printf("%.*sUSec", stem, c->name), number * unit);
	return true;
}

/* Only services may be named, because an order relative to a target can form a cycle with the host's shutdown. */
static bool convert_services(const struct conversion *c)
{
	const char *list = text_after(c->value, "@as ") ?: c->value;
	struct strings services = { 0 };

	if (*list != '[' || !text_ends_with(list, "]"))
		return false;

	const struct strings items = strings_split(arena_copy(list + 1, strlen(list) - 2), ", ");
	list_each (item, items) {
		const char *service = unquote(*item);

		if (!service || !text_ends_with(service, ".service"))
			return false;
		list_push(&services, service);
	}
	properties_add(c->args, c->name, "as", strings_join(services, " "));
	return true;
}

/*
 * Some engines let an image or a pod set annotations, so these properties only say how and when the scope itself
 * ends. Others could lift a limit, or make systemd start a unit or reboot the host.
 */
static const struct annotated_property {
	const char *name;
	bool (*convert)(const struct conversion *);
	const char *example;
} annotated_properties[] = {
	{ "After", convert_services, "['crio.service']" },
	{ "CollectMode", convert_string, "'inactive-or-failed'" },
	{ "DefaultDependencies", convert_boolean, "true" },
	{ "Description", convert_string, "'text'" },
	{ "KillMode", convert_string, "'mixed'" },
	{ "KillSignal", convert_signal, "15" },
	{ "RuntimeMaxSec", convert_time, "uint64 30" },
	{ "RuntimeMaxUSec", convert_time, "uint64 30000000" },
	{ "SendSIGHUP", convert_boolean, "true" },
	{ "TimeoutStopSec", convert_time, "uint64 30" },
	{ "TimeoutStopUSec", convert_time, "uint64 30000000" },
};

static int add_annotation(struct strings *args, const char *name, const char *value)
{
	struct strings supported = { 0 };

	array_each (property, annotated_properties) {
		list_push(&supported, property->name);
		if (!streq(property->name, name))
			continue;
		if (!property->convert(&(struct conversion){ .args = args, .name = name, .value = value }))
			return fail("the annotation " ANNOTATION_PREFIX "%s needs a value such as %s", name,
				    property->example);
		return 0;
	}
	return fail("the annotation " ANNOTATION_PREFIX
		    "%s is not supported; remove it, or use one of the properties %s",
		    name, strings_join(supported, ", "));
}

int properties_of_annotations(struct strings *args, struct json_map annotations)
{
	list_each (pair, annotations) {
		const char *name = text_after(pair->key, ANNOTATION_PREFIX);

		if (name && add_annotation(args, name, pair->value ?: "") < 0)
			return -1;
	}
	return 0;
}
