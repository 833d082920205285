#include "cgroup/private.h"
#include "unit.h"

struct request {
	char type;
	uint32_t major, minor, access;
};

static struct oci_device_rule rule(bool allow, const char *type, int major, int minor, const char *access)
{
	return (struct oci_device_rule){ allow, type, { major, major >= 0 }, { minor, minor >= 0 }, access };
}

/* The rules as the spec reads them, with nothing folded. */
static bool is_allowed(struct oci_device_rules rules, struct request request)
{
	for (unsigned bit = 0; bit < 3; bit++) {
		bool allowed = false;

		list_each (each, rules)
			if (strchr(each->access, "mrw"[bit]) && (*each->type == 'a' || *each->type == request.type) &&
			    (!each->major.set || each->major.value == request.major) &&
			    (!each->minor.set || each->minor.value == request.minor))
				allowed = each->allow;
		if ((request.access & (1U << bit)) && !allowed)
			return false;
	}
	return true;
}

/* Knows only the instructions that the filter is made of. */
static bool interpret(struct device_program program, struct request request)
{
	uint32_t type = request.type == 'b' ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR;
	uint32_t context[] = { request.access << 16 | type, request.major, request.minor };
	int64_t registers[4] = { 0 };

	for (const struct bpf_insn *at = program.items;; at++) {
		assert_true(at < program.items + program.count);
		int64_t *target = &registers[at->dst_reg];
		int64_t operand = BPF_SRC(at->code) == BPF_X ? registers[at->src_reg] : at->imm;

		switch (at->code & ~BPF_X) {
		case BPF_LDX | BPF_MEM | BPF_W:
			*target = context[at->off / 4];
			break;
		case BPF_ALU64 | BPF_MOV:
			*target = operand;
			break;
		case BPF_ALU64 | BPF_AND:
			*target &= operand;
			break;
		case BPF_ALU64 | BPF_RSH:
			*target >>= operand;
			break;
		case BPF_JMP | BPF_JEQ:
		case BPF_JMP | BPF_JNE:
			at += (*target == operand) == (BPF_OP(at->code) == BPF_JEQ) ? at->off : 0;
			break;
		default:
			assert_int_equal(at->code, BPF_JMP | BPF_EXIT);
			return registers[0];
		}
	}
}

static struct oci_device_rules random_rules(void)
{
	static const char *const types[] = { "a", "b", "c", "c" }, *const accesses[] = { "r",  "w",  "m",
											 "rw", "wm", "rwm" };
	struct oci_device_rules rules = { 0 };

	for (size_t count = random_below(10); count > 0; count--)
		list_push(&rules,
			  rule(random_below(2), types[random_below(array_count(types))], (int)random_below(3) - 1,
			       (int)random_below(3) - 1, accesses[random_below(array_count(accesses))]));
	return rules;
}

TEST(the_filter_decides_as_the_rules_do)
{
	for (int round = 0; round < 3000; round++) {
		struct oci_device_rules rules = random_rules();
		struct device_policy policy;

		assert_int_equal(devices_fold(rules, &policy), 0);
		struct device_program program = devices_compile(&policy);

		for (uint32_t i = 0; i < 2 * 3 * 3 * 7; i++) {
			struct request request = { "bc"[i % 2], i / 2 % 3, i / 6 % 3, i / 18 + 1 };

			assert_int_equal(interpret(program, request), is_allowed(rules, request));
		}
	}
}

TEST(rules_that_change_nothing_are_dropped)
{
	struct oci_device_rules rules = { 0 };
	struct device_policy policy;

	list_push(&rules, rule(true, "b", 8, 0, "rw"));
	list_push(&rules, rule(false, "a", -1, -1, "rwm"));
	list_push(&rules, rule(true, "c", 136, 1, "rw"));
	list_push(&rules, rule(false, "c", 10, 229, "rwm"));
	list_push(&rules, rule(true, "c", 136, -1, "rwm"));
	list_push(&rules, rule(true, "c", 136, 2, "r"));
	assert_int_equal(devices_fold(rules, &policy), 0);

	assert_false(policy.allow_by_default);
	assert_int_equal(policy.rules.count, 1);
	assert_int_equal(policy.rules.items->minor, DEVICE_ANY);
}

TEST(a_malformed_rule_is_refused)
{
	struct oci_device_rule bad[] = {
		rule(true, "x", 1, 1, "r"),
		rule(true, "c", 1, 1, "rx"),
		{ .type = "c", .major = { INT64_C(1) << 32, true } },
	};
	struct device_policy policy;

	array_each (one, bad)
		assert_fails(devices_fold((struct oci_device_rules){ one, 1, 1 }, &policy), "linux.resources.devices");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_filter_decides_as_the_rules_do),
		cmocka_unit_test(rules_that_change_nothing_are_dropped),
		cmocka_unit_test(a_malformed_rule_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
