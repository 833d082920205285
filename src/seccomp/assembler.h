/*
 * Writes classic BPF from its last instruction to its first. Jumps only go forward, so every target exists
 * before the jump to it, and nothing needs patching. Each function returns the label of what it wrote.
 */
#pragma once

#include <linux/filter.h>
#include <stdint.h>

#include "util/list.h"

typedef size_t bpf_label;

struct bpf_line {
	struct sock_filter instruction;
	bpf_label nearest; /* this line, or the latest that stands in for it */
};

struct assembler {
	struct LIST(struct bpf_line) lines;
	struct LIST(bpf_label) returns;
};

/* A whole program, which jumps only within itself. Its instruction N has the returned label less N. */
bpf_label assemble_program(struct assembler *code, struct sock_fprog program);

/* One action always has one label. */
bpf_label assemble_return(struct assembler *code, uint32_t action);

/* Compares the loaded word with `value`. `test` is BPF_JEQ or the like. */
bpf_label assemble_branch(struct assembler *code, uint16_t test, uint32_t value, bpf_label yes, bpf_label no);

/* Loads the word at `offset` of struct seccomp_data. */
bpf_label assemble_load(struct assembler *code, size_t offset, bpf_label next);

/* The program that starts at the line written last. Fails if the kernel would find it too long. */
int assemble_finish(const struct assembler *code, struct sock_fprog *program);
