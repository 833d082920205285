#include "vm/unpack.h"

#include <elf.h>

#include "util/program.h"

enum {
	UNPACKED_MAX = 256 << 20,
};

static const struct packer {
	const char *magic, *program, *package;
} packers[] = {
	{ "\3757zXZ", "xz", "xz-utils" },
	{ "\050\265\057\375", "zstd", "zstd" },
	{ "\037\213", "gzip", "gzip" },
};

static const struct packer *packer_of(struct bytes packed)
{
	array_each (packer, packers)
		if (packed.size > strlen(packer->magic) && text_after(packed.data, packer->magic))
			return packer;
	return NULL;
}

static int unpack(const struct vm_parts *parts, const struct packer *packer, struct bytes *content)
{
	struct program program = {
		.path = vm_find_program(parts, packer->program, packer->package),
		.args = strings_of(packer->program, "-dc"),
		.input = *content,
		.output_max = UNPACKED_MAX,
	};

	return program.path ? program_run(&program, content) : -1;
}

int unpack_module(const struct vm_parts *parts, struct bytes *module)
{
	const struct packer *packer = packer_of(*module);

	return packer ? unpack(parts, packer, module) : 0;
}

/* Whether the kernel has the PVH note, which tells QEMU where to enter an ELF image. */
static bool has_pvh_entry(struct bytes kernel)
{
	static const char type_and_name[] = "\22\0\0\0Xen";

	return text_after(kernel.data, ELFMAG) &&
	       memmem(kernel.data, kernel.size, type_and_name, sizeof(type_and_name));
}

static uint32_t number_at(struct bytes image, size_t offset)
{
	uint32_t number;

	memcpy(&number, image.data + offset, sizeof(number));
	return number;
}

int unpack_kernel(const struct vm_parts *parts, struct bytes *image)
{
	/* These offsets are from the kernel's Documentation/arch/x86/boot.rst. */
	enum {
		SECTOR = 512,
		SETUP_SECTORS_AT = 0x1f1,
		MAGIC_AT = 0x202,
		PAYLOAD_OFFSET_AT = 0x248,
		PAYLOAD_SIZE_AT = 0x24c,
	};

	if (image->size < 2 * (size_t)SECTOR || !text_after(image->data + MAGIC_AT, "HdrS"))
		return has_pvh_entry(*image) ? 0 : fail("this is no x86 Linux kernel");

	size_t start =
		((size_t)(uint8_t)image->data[SETUP_SECTORS_AT] + 1) * SECTOR + number_at(*image, PAYLOAD_OFFSET_AT);
	size_t size = number_at(*image, PAYLOAD_SIZE_AT);
	if (size < sizeof(uint32_t) || start + size > image->size)
		return fail("this kernel is cut short");

	/* The kernel's build appends the unpacked size, which is part of the format only for gzip. */
	struct bytes payload = { image->data + start, size };
	const struct packer *packer = packer_of(payload);
	if (packer && !streq(packer->program, "gzip"))
		payload.size -= sizeof(uint32_t);

	if (packer && unpack(parts, packer, &payload) == 0 && has_pvh_entry(payload))
		*image = payload;
	return 0;
}
