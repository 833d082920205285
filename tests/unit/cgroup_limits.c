#include "cgroup/private.h"
#include "unit.h"

static int translate(const char *json, enum cgroup_version version, struct settings *settings)
{
	struct oci_resources resources = { 0 };

	assert_int_equal(json_decode(&oci_resources_type, bytes_from(json), &resources), 0);
	return limits_translate(&resources, version, settings);
}

static const char *files(const char *json, enum cgroup_version version)
{
	struct settings settings;
	struct strings lines = { 0 };

	assert_int_equal(translate(json, version, &settings), 0);
	list_each (setting, settings)
		list_push(&lines, arena_printf("%s=%s", setting->file, setting->value));
	return strings_join(lines, "; ");
}

static const char *properties(const char *json, enum cgroup_version version)
{
	struct settings settings;
	struct strings args = { 0 };

	assert_int_equal(translate(json, version, &settings), 0);
	assert_int_equal(properties_of_settings(&args, settings), 0);
	return strings_join(args, " ");
}

TEST(the_ends_and_the_default_of_shares_are_those_of_weight)
{
	assert_int_equal(limits_cpu_weight(2), 1);
	assert_int_equal(limits_cpu_weight(1024), 100);
	assert_int_equal(limits_cpu_weight(262144), 10000);
	for (uint64_t shares = 1; shares <= 262144; shares++)
		assert_true(limits_cpu_weight(shares) <= limits_cpu_weight(shares + 1));
}

TEST(zero_is_unset_but_for_swap)
{
	const char *docker = "{\"cpu\":{\"shares\":0,\"quota\":0,\"period\":0},\"blockIO\":{\"weight\":0},"
			     "\"memory\":{\"limit\":0,\"kernel\":0,\"disableOOMKiller\":false}}";

	assert_string_equal(files(docker, CGROUP_V1), "");
	assert_string_equal(files(docker, CGROUP_V2), "");
	assert_string_equal(files("{\"memory\":{\"swap\":0}}", CGROUP_V2), "memory.swap.max=0");
}

TEST(v2_counts_swap_apart_from_memory)
{
	const char *both = "{\"memory\":{\"limit\":100,\"swap\":130}}";

	assert_string_equal(files(both, CGROUP_V2), "memory.max=100; memory.swap.max=30");
	assert_string_equal(files(both, CGROUP_V1), "memory.limit_in_bytes=100; memory.memsw.limit_in_bytes=130");
	assert_string_equal(files("{\"memory\":{\"limit\":-1}}", CGROUP_V2), "memory.max=max; memory.swap.max=max");
}

TEST(what_a_version_cannot_express_is_refused)
{
	static const struct {
		const char *json, *message;
		enum cgroup_version version;
	} cases[] = {
		{ "{\"memory\":{\"limit\":100,\"swap\":99}}", "memory.swap", CGROUP_V2 },
		{ "{\"memory\":{\"limit\":-2}}", "out of range", CGROUP_V1 },
		{ "{\"memory\":{\"swappiness\":0}}", "swappiness", CGROUP_V2 },
		{ "{\"cpu\":{\"realtimeRuntime\":5}}", "realtimeRuntime", CGROUP_V2 },
		{ "{\"network\":{\"classID\":5}}", "network", CGROUP_V2 },
		{ "{\"unified\":{\"pids.max\":\"5\"}}", "needs cgroup v2", CGROUP_V1 },
		{ "{\"unified\":{\"../pids.max\":\"5\"}}", "not the name of a limit", CGROUP_V2 },
	};
	struct settings settings;

	array_each (bad, cases)
		assert_fails(translate(bad->json, bad->version, &settings), bad->message);
}

TEST(settings_become_properties_of_a_unit)
{
	assert_string_equal(properties("{\"cpu\":{\"quota\":33333,\"period\":100000}}", CGROUP_V1),
			    "CPUQuotaPeriodUSec t 100000 CPUQuotaPerSecUSec t 340000");
	assert_string_equal(properties("{\"cpu\":{\"cpus\":\"0-2,9\"}}", CGROUP_V2), "AllowedCPUs ay 7 2");
	assert_string_equal(properties("{\"unified\":{\"memory.high\":\"2K\",\"pids.max\":\"max\"}}", CGROUP_V2),
			    "MemoryHigh t 2048 TasksMax t 18446744073709551615");
}

TEST(an_annotation_in_seconds_becomes_microseconds)
{
	struct json_map annotations = { 0 };
	struct strings args = { 0 };

	list_push(&annotations, (struct json_pair){ "org.systemd.property.TimeoutStopSec", "uint64 3" });
	list_push(&annotations, (struct json_pair){ "org.systemd.property.CollectMode", "'inactive'" });
	assert_int_equal(properties_of_annotations(&args, annotations), 0);
	assert_string_equal(strings_join(args, " "), "TimeoutStopUSec t 3000000 CollectMode s inactive");
}

/* The helper's arguments for one annotation, or NULL if it is refused. */
static const char *property(const char *name, const char *value)
{
	struct json_map annotations = { 0 };
	struct strings args = { 0 };

	list_push(&annotations, (struct json_pair){ arena_printf("org.systemd.property.%s", name), value });
	if (properties_of_annotations(&args, annotations) < 0)
		return NULL;
	return strings_join(args, "|");
}

TEST(an_annotation_gets_the_type_that_systemd_expects)
{
	static const char *const rows[][3] = {
		{ "DefaultDependencies", "true", "DefaultDependencies|b|1" },
		{ "After", "['crio.service']", "After|as|crio.service" },
		{ "After", "[\"a.service\", 'b@1.service']", "After|as|a.service b@1.service" },
		{ "After", "@as []", "After|as|" },
		{ "TimeoutStopUSec", "uint64 0000000", "TimeoutStopUSec|t|0" },
		{ "TimeoutStopUSec", "5", "TimeoutStopUSec|t|5" },
		{ "KillSignal", "int32 15", "KillSignal|i|15" },
		{ "KillSignal", "uint32 15", "KillSignal|i|15" },
		{ "Description", "'a b'", "Description|s|a b" },
	};

	array_each (row, rows) {
		const char *args = property((*row)[0], (*row)[1]);

		assert_non_null(args);
		assert_string_equal(args, (*row)[2]);
	}
}

TEST(an_annotation_of_the_wrong_type_or_with_effects_on_the_host_is_refused)
{
	static const char *const rows[][2] = {
		{ "DefaultDependencies", "1" },
		{ "KillSignal", "4294967305" },
		{ "KillMode", "true" },
		{ "KillMode", "'" },
		{ "Description", "'a\nb'" },
		{ "TimeoutStopSec", "uint64 18446744073709551615" },
		{ "After", "'crio.service'" },
		{ "After", "[crio.service]" },
		{ "After", "['a.service b.target']" },
		{ "After", "['shutdown.target']" },
		{ "Wants", "['a.service']" },
		{ "Conflicts", "['a.service']" },
		{ "SuccessAction", "'reboot'" },
		{ "MemoryMax", "uint64 1" },
		{ "Delegate", "false" },
		{ "", "true" },
	};

	array_each (row, rows) {
		assert_null(property((*row)[0], (*row)[1]));
		assert_non_null(strstr(fail_message(), arena_printf("org.systemd.property.%s", (*row)[0])));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_ends_and_the_default_of_shares_are_those_of_weight),
		cmocka_unit_test(zero_is_unset_but_for_swap),
		cmocka_unit_test(v2_counts_swap_apart_from_memory),
		cmocka_unit_test(what_a_version_cannot_express_is_refused),
		cmocka_unit_test(settings_become_properties_of_a_unit),
		cmocka_unit_test(an_annotation_in_seconds_becomes_microseconds),
		cmocka_unit_test(an_annotation_gets_the_type_that_systemd_expects),
		cmocka_unit_test(an_annotation_of_the_wrong_type_or_with_effects_on_the_host_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
