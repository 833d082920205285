#include "seccomp/assembler.h"

static bpf_label write_line(struct assembler *code, struct sock_filter instruction)
{
	list_push(&code->lines, (struct bpf_line){ instruction, code->lines.count });
	return code->lines.count - 1;
}

/* Returns how many lines a jump written now must skip to reach `target`, or a line with the same effect. */
static size_t distance(const struct assembler *code, bpf_label target)
{
	return code->lines.count - 1 - code->lines.items[target].nearest;
}

/* A conditional jump skips at most 255 lines. For a `target` out of reach, writes a copy of it or a long jump to it. */
static void bring_within(struct assembler *code, bpf_label target, size_t reach)
{
	struct sock_filter substitute = code->lines.items[target].instruction;

	if (distance(code, target) <= reach)
		return;
	if (BPF_CLASS(substitute.code) != BPF_RET)
		substitute = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)(code->lines.count - 1 - target));

	bpf_label written = write_line(code, substitute);
	code->lines.items[target].nearest = written;
}

bpf_label assemble_program(struct assembler *code, struct sock_fprog program)
{
	for (size_t i = program.len; i-- > 0;)
		write_line(code, program.filter[i]);
	return code->lines.count - 1;
}

bpf_label assemble_return(struct assembler *code, uint32_t action)
{
	list_each (label, code->returns)
		if (code->lines.items[*label].instruction.k == action)
			return *label;

	list_push(&code->returns, write_line(code, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action)));
	return code->lines.count - 1;
}

bpf_label assemble_branch(struct assembler *code, uint16_t test, uint32_t value, bpf_label yes, bpf_label no)
{
	/* Bringing `no` within reach may add a line, which moves `yes` one line further away. */
	bring_within(code, yes, UINT8_MAX - 1);
	bring_within(code, no, UINT8_MAX);
	return write_line(code,
			  (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_K | test, value, (uint8_t)distance(code, yes),
						       (uint8_t)distance(code, no)));
}

bpf_label assemble_load(struct assembler *code, size_t offset, bpf_label next)
{
	bring_within(code, next, 0);
	return write_line(code, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset));
}

int assemble_finish(const struct assembler *code, struct sock_fprog *program)
{
	size_t length = code->lines.count;

	if (length > BPF_MAXINSNS)
		return fail("the filter takes %zu instructions, and the kernel's limit is %d", length, BPF_MAXINSNS);

	*program = (struct sock_fprog){ (unsigned short)length, arena_alloc(length * sizeof(struct sock_filter)) };
	for (size_t i = 0; i < length; i++)
		program->filter[i] = code->lines.items[length - 1 - i].instruction;
	return 0;
}
