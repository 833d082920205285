/*
 * On v2, device rules are an eBPF program. Ours keeps the kinds of access that are still undecided in a
 * register, and goes through the rules from last to first: an allowing rule strikes its kinds off, and a
 * denying rule that has one of the undecided kinds refuses the request.
 */
#include <fcntl.h>
#include <sys/syscall.h>

#include "cgroup/devices.h"
#include "util/cleanup.h"
#include "util/fail.h"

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
