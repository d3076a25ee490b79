/* SPDX-License-Identifier: MIT */
/* bench-device: checks the module's device without the library's care. It is silent if all holds.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/ring0.h"

#define CHECK(condition)                                             \
	do {                                                         \
		if (!(condition))                                    \
			err(1, "line %d: %s", __LINE__, #condition); \
	} while (0)

#define PAGE ((size_t)4096)
#define MIB ((size_t)1 << 20)
#define CODE ((char *)0x10000000)
#define DATA ((char *)0x20000000)

static int device;

static void map_code(const char *code, size_t size)
{
	CHECK(ring0_map(device, CODE, PAGE, HWTALLY_BENCH_CODE));
	memcpy(CODE, code, size);
}

static uint64_t vector_of_run(void)
{
	const struct ring0_outcome outcome = ring0_run(device, CODE, 1, 0);

	CHECK(!outcome.err);
	return outcome.run.vector;
}

static void check_arguments(void)
{
	struct hwtally_bench_run run = { (uintptr_t)CODE, 1, .limit_ms = 0 };

	map_code("\xc3", 1);
	CHECK(ring0_map(device, DATA, PAGE, HWTALLY_BENCH_DATA));
	CHECK(vector_of_run() == HWTALLY_BENCH_RETURNED);
	CHECK(ioctl(device, HWTALLY_BENCH_RUN, &run) && errno == EINVAL);
	CHECK(ioctl(device, HWTALLY_BENCH_RUN + 1, &run) && errno == ENOTTY);
	CHECK(ioctl(device, HWTALLY_BENCH_RUN, NULL) && errno == EFAULT);
	CHECK(ioctl(device, HWTALLY_BENCH_RUN, DATA + PAGE - 8) && errno == EFAULT);
	CHECK(ring0_run(device, CODE, 0, 0).err == -EINVAL);
	CHECK(ring0_run(device, CODE, HWTALLY_BENCH_MOST_CALLS + 1, 0).err == -EINVAL);
	CHECK(ring0_run(device, NULL, 1, 0).err == -EFAULT);
	CHECK(ring0_run(device, DATA, 1, 0).err == -EFAULT);
	CHECK(ring0_run(device, CODE + PAGE, 1, 0).err == -EFAULT);
	CHECK(ring0_run(device, CODE + (1UL << 63), 1, 0).err == -EFAULT);
	CHECK(!ring0_map(device, DATA, PAGE, HWTALLY_BENCH_CODE + 1) && errno == EINVAL);
	CHECK(!ring0_map(device, DATA, MIB * MIB, HWTALLY_BENCH_DATA) && errno == ENOMEM);
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, device, 0) == MAP_FAILED && errno == EINVAL);
}

static void check_address_spaces(void)
{
	const int other = ring0_open();

	map_code("\xff\x04\x25\0\0\0\x20\xc3", 8); /* inc dword ptr [DATA]; ret */
	CHECK(other >= 0 && ring0_run(other, CODE, 1, 0).err == -EFAULT && !close(other));
	CHECK(ring0_map(device, DATA, 2 * MIB, HWTALLY_BENCH_CONTIGUOUS_DATA));
	CHECK(vector_of_run() == HWTALLY_BENCH_RETURNED && *DATA == 1);
	CHECK(!munmap(DATA, PAGE) && vector_of_run() == 14);
	CHECK(!munmap(DATA, 2 * MIB));
}

/* The larger size is beyond the page allocator. */
static void check_contiguous(size_t size)
{
	const int pagemap = open("/proc/self/pagemap", O_RDONLY);
	uint64_t first = 0;

	CHECK(ring0_map(device, DATA, size, HWTALLY_BENCH_CONTIGUOUS_DATA));
	for (size_t i = 0; i < size / PAGE; i++) {
		uint64_t entry;

		CHECK(pread(pagemap, &entry, 8, (off_t)((uintptr_t)DATA / PAGE + i) * 8) == 8);
		first = i ? first : entry;
		CHECK(entry == first + i && !DATA[i * PAGE]);
	}
	CHECK(!munmap(DATA, size) && !close(pagemap));
}

#ifdef __x86_64__
static void check_registers(void)
{
	/* vzeroall; push 0; ldmxcsr [rsp]; stac; std; ud2 */
	static const char ruin[] = "\xc5\xfc\x77\x6a\x00\x0f\xae\x14\x24\x0f\x01\xcb\xfd\x0f\x0b";
	const uint32_t control = __builtin_ia32_stmxcsr();
	struct hwtally_bench_run run = { (uintptr_t)CODE, 1, .limit_ms = 100 };
	long result = SYS_ioctl;
	uint64_t vector = 42;

	map_code(ruin, sizeof(ruin));
	__asm__ volatile("movq %1, %%xmm7; syscall; movq %%xmm7, %1"
			 : "+a"(result), "+b"(vector)
			 : "D"((long)device), "S"(HWTALLY_BENCH_RUN), "d"(&run)
			 : "rcx", "r11", "xmm7", "memory");
	CHECK(!result && run.vector == 6 && run.instruction_address == (uintptr_t)CODE + 13);
	CHECK(vector == 42 && __builtin_ia32_stmxcsr() == control);
	CHECK(!(__builtin_ia32_readeflags_u64() & (1 << 10 | 1 << 18))); /* DF and AC */
}
#endif

static void check_capability(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	CHECK(!syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~(1U << CAP_SYS_MODULE);
	CHECK(!syscall(SYS_capset, &header, sets));
	CHECK(ring0_open() == -EPERM && ring0_run(device, CODE, 1, 0).err == -EPERM);
}

int main(void)
{
	device = ring0_open();
	CHECK(device >= 0);
	check_arguments();
	check_address_spaces();
	check_contiguous(MIB);
	check_contiguous(16 * MIB);
#ifdef __x86_64__
	check_registers();
#endif
	check_capability();
	return 0;
}
