/*
 * Writes classic BPF from its last instruction to its first. Jumps only go forward, so every target exists
 * before the jump to it, and nothing needs patching. Each function returns the label of what it wrote.
 */
#pragma once

#include <linux/filter.h>

#include "util/common.h"

typedef size_t bpf_label;

struct bpf_line {
	struct sock_filter instruction;
	bpf_label nearest; /* A jump to this line may go to `nearest` instead, which has the same effect. */
};

struct assembler {
	struct LIST(struct bpf_line) lines;
	struct LIST(bpf_label) returns;
};

/* Writes a whole program that jumps only within itself. Its instruction N gets the returned label minus N. */
bpf_label assemble_program(struct assembler *code, struct sock_fprog program);

/* Writes a return. The same action always gets the same label, so labels can be compared. */
bpf_label assemble_return(struct assembler *code, uint32_t action);

/* Compares the loaded word with `value`. `test` is BPF_JEQ or the like. */
bpf_label assemble_branch(struct assembler *code, uint16_t test, uint32_t value, bpf_label yes, bpf_label no);

/* Loads the word at `offset` of struct seccomp_data. */
bpf_label assemble_load(struct assembler *code, size_t offset, bpf_label next);

/* Produces the program, which starts at the line written last. Fails if it exceeds the kernel's limit. */
int assemble_finish(const struct assembler *code, struct sock_fprog *program);
