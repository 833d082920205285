#include <sys/syscall.h>

#include "cgroup/private.h"

static const struct {
	char letter;
	int32_t bit;
} accesses[] = {
	{ 'r', BPF_DEVCG_ACC_READ },
	{ 'w', BPF_DEVCG_ACC_WRITE },
	{ 'm', BPF_DEVCG_ACC_MKNOD },
};

/* Whether every device of `narrow` is one of `wide`'s. */
static bool spans(const struct device_rule *wide, const struct device_rule *narrow)
{
	return wide->type == narrow->type && (wide->major == DEVICE_ANY || wide->major == narrow->major) &&
	       (wide->minor == DEVICE_ANY || wide->minor == narrow->minor);
}

static bool includes(const struct device_rule *wide, const struct device_rule *narrow)
{
	return spans(wide, narrow) && !(narrow->access & ~wide->access);
}

static bool numbers_meet(int32_t a, int32_t b)
{
	return a == b || a == DEVICE_ANY || b == DEVICE_ANY;
}

static bool contradicts(const struct device_rule *a, const struct device_rule *b)
{
	return a->allow != b->allow && a->type == b->type && (a->access & b->access) &&
	       numbers_meet(a->major, b->major) && numbers_meet(a->minor, b->minor);
}

/* Removes what `rule` overrules from earlier rules. One that agrees stays whole, as v1 needs "rw" in a single rule. */
static void drop_overruled(struct device_policy *policy, const struct device_rule *rule)
{
	size_t kept = 0;

	list_each (old, policy->rules) {
		if (old->allow != rule->allow && spans(rule, old))
			old->access &= ~rule->access;
		if (old->access && !includes(rule, old))
			policy->rules.items[kept++] = *old;
	}
	policy->rules.count = kept;
}

static void add_rule(struct device_policy *policy, struct device_rule rule)
{
	bool implied = rule.allow == policy->allow_by_default;

	drop_overruled(policy, &rule);
	list_each (old, policy->rules) {
		if (contradicts(old, &rule))
			implied = false;
		else if (old->allow == rule.allow && includes(old, &rule))
			implied = true;
	}
	if (!implied)
		list_push(&policy->rules, rule);
}

static bool parse_number(opt_i64 number, int32_t *parsed)
{
	int64_t value = number.set ? number.value : DEVICE_ANY;

	*parsed = (int32_t)value;
	return value >= DEVICE_ANY && value <= INT32_MAX;
}

static int parse_rule(const struct oci_device_rule *given, struct device_rule *rule)
{
	const char *type = text_empty(given->type) ? "a" : given->type;
	const char *access = given->access ? given->access : "rwm";

	*rule = (struct device_rule){ .allow = given->allow, .type = *type };
	if (type[1] || !strchr("abc", *type))
		return fail("the type \"%s\" is none of a, b and c", type);
	if (access[strspn(access, "rwm")])
		return fail("the access \"%s\" is not made of r, w and m", access);
	if (!parse_number(given->major, &rule->major) || !parse_number(given->minor, &rule->minor))
		return fail("a device's major and minor numbers must lie between -1 and %d", INT32_MAX);

	array_each (kind, accesses)
		if (strchr(access, kind->letter))
			rule->access |= kind->bit;
	return 0;
}

int devices_fold(struct oci_device_rules rules, struct device_policy *policy)
{
	*policy = (struct device_policy){ 0 };
	if (rules.count > DEVICE_RULES_MAX)
		return fail("linux.resources.devices has more than %d rules", DEVICE_RULES_MAX);

	list_each (given, rules) {
		struct device_rule rule;

		if (parse_rule(given, &rule) < 0)
			return fail_within("linux.resources.devices");
		if (rule.type == 'a' && rule.major == DEVICE_ANY && rule.minor == DEVICE_ANY &&
		    rule.access == DEVICE_ACCESS_ALL) {
			*policy = (struct device_policy){ .allow_by_default = rule.allow };
			continue;
		}

		/* The type 'a' stands for both block and character devices. */
		const char given_type = rule.type;
		for (const char *type = "bc"; *type && rule.access; type++) {
			rule.type = *type;
			if (given_type == 'a' || given_type == *type)
				add_rule(policy, rule);
		}
	}
	return 0;
}

const char *devices_access_text(const struct device_rule *rule)
{
	char *text = arena_alloc(array_count(accesses) + 1), *end = text;

	array_each (kind, accesses)
		if (rule->access & kind->bit)
			*end++ = kind->letter;
	return text;
}

static const char *number_text(int32_t number)
{
	return number == DEVICE_ANY ? "*" : arena_printf("%d", number);
}

int devices_apply_v1(const char *path, const struct device_policy *policy)
{
	/* A new cgroup starts with all that its parent allows. */
	if (!policy->allow_by_default && file_set(AT_FDCWD, path_join(path, "devices.deny"), "a") < 0)
		return -1;

	const char *file = path_join(path, policy->allow_by_default ? "devices.deny" : "devices.allow");
	cleanup_fd int exceptions = open(file, O_WRONLY | O_CLOEXEC);
	if (exceptions < 0)
		return fail_errno("open %s", file);

	list_each (rule, policy->rules) {
		const char *text = arena_printf("%c %s:%s %s", rule->type, number_text(rule->major),
						number_text(rule->minor), devices_access_text(rule));

		/* The kernel would accept this rule, and ignore it. */
		if (rule->allow == policy->allow_by_default)
			return fail("cgroup v1 cannot take the device rule \"%s\" out of a wider one; list the "
				    "devices one by one",
				    text);
		if (write(exceptions, text, strlen(text)) < 0)
			return fail_errno("write \"%s\" to %s", text, file);
	}
	return 0;
}

/*
 * On v2, device rules are an eBPF program. Ours keeps the kinds of access that are still undecided in a
 * register, and goes through the rules from last to first: an allowing rule strikes its kinds off, and a
 * denying rule that has one of the undecided kinds refuses the request.
 */

enum {
	RESULT = BPF_REG_0,
	REQUEST = BPF_REG_1, /* struct bpf_cgroup_dev_ctx */
	UNDECIDED = BPF_REG_2,
	SCRATCH = BPF_REG_3,
};

#define FIELD(name) ((int16_t)offsetof(struct bpf_cgroup_dev_ctx, name))

static void emit(struct device_program *program, uint8_t code, unsigned target, int32_t immediate)
{
	list_push(program, (struct bpf_insn){ .code = code, .dst_reg = target & 0xf, .imm = immediate });
}

static void emit_load(struct device_program *program, unsigned target, int16_t field)
{
	list_push(program, (struct bpf_insn){ .code = BPF_LDX | BPF_MEM | BPF_W,
					      .dst_reg = target & 0xf,
					      .src_reg = REQUEST,
					      .off = field });
}

static void emit_return(struct device_program *program, bool allow)
{
	emit(program, BPF_ALU64 | BPF_MOV, RESULT, allow);
	emit(program, BPF_JMP | BPF_EXIT, 0, 0);
}

/* Emits a jump past the current rule. emit_rule fills in the distance once the rule is complete. */
static void emit_skip_unless(struct device_program *program, unsigned source, int32_t value)
{
	emit(program, BPF_JMP | BPF_JNE, source, value);
}

/* Each rule loads its fields anew. Kept in registers, they would make the verifier's work quadratic. */
static void emit_rule(struct device_program *program, const struct device_rule *rule)
{
	size_t start = program->count;

	emit_load(program, SCRATCH, FIELD(access_type));
	emit(program, BPF_ALU64 | BPF_AND, SCRATCH, 0xffff);
	emit_skip_unless(program, SCRATCH, rule->type == 'b' ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR);
	if (rule->major != DEVICE_ANY) {
		emit_load(program, SCRATCH, FIELD(major));
		emit_skip_unless(program, SCRATCH, rule->major);
	}
	if (rule->minor != DEVICE_ANY) {
		emit_load(program, SCRATCH, FIELD(minor));
		emit_skip_unless(program, SCRATCH, rule->minor);
	}

	if (rule->allow) {
		emit(program, BPF_ALU64 | BPF_AND, UNDECIDED, DEVICE_ACCESS_ALL & ~rule->access);
		emit_skip_unless(program, UNDECIDED, 0);
	} else {
		list_push(program, (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_X,
						      .dst_reg = SCRATCH,
						      .src_reg = UNDECIDED });
		emit(program, BPF_ALU64 | BPF_AND, SCRATCH, rule->access);
		emit(program, BPF_JMP | BPF_JEQ, SCRATCH, 0);
	}
	emit_return(program, rule->allow);

	for (size_t at = start; at < program->count - 1; at++)
		if (BPF_CLASS(program->items[at].code) == BPF_JMP)
			program->items[at].off = (int16_t)(program->count - at - 1);
}

struct device_program devices_compile(const struct device_policy *policy)
{
	struct device_program program = { 0 };

	emit_load(&program, UNDECIDED, FIELD(access_type));
	emit(&program, BPF_ALU64 | BPF_RSH, UNDECIDED, 16);
	for (size_t i = policy->rules.count; i-- > 0;)
		emit_rule(&program, &policy->rules.items[i]);
	emit_return(&program, policy->allow_by_default);
	return program;
}

static int bpf(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}

int devices_apply_v2(const char *path, const struct device_policy *policy)
{
	/* The kernel refuses a request whose unused bytes are not zero, which an initializer does not promise. */
	static const union bpf_attr blank;
	struct device_program program = devices_compile(policy);
	union bpf_attr load = blank, attach = blank;

	cleanup_fd int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return fail_errno("open %s", path);

	load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	load.insns = (uintptr_t)program.items;
	load.insn_cnt = (uint32_t)program.count;
	load.license = (uintptr_t) "Apache-2.0";
	cleanup_fd int filter = bpf(BPF_PROG_LOAD, &load);
	if (filter < 0)
		return fail_errno("load the eBPF device filter");

	/* With ALLOW_MULTI, a filter on a sub-cgroup adds to ours and cannot replace it. */
	attach.target_fd = (uint32_t)dir;
	attach.attach_bpf_fd = (uint32_t)filter;
	attach.attach_type = BPF_CGROUP_DEVICE;
	attach.attach_flags = BPF_F_ALLOW_MULTI;
	if (bpf(BPF_PROG_ATTACH, &attach) < 0)
		return fail_errno("attach the device filter to %s", path);
	return 0;
}
