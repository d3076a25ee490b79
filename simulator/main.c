/* SPDX-License-Identifier: MIT */
/* The tool's hooks into the core. They keep each thread's counts across forks, execs and exits. */
#include "simulator.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_machine.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vkiscnums.h>

enum {
	SHADOW_AREA = 1,
	COMM_SIZE = 16,
	GETRANDOM_INSECURE = 4,
};

struct thread {
	Int tid; /* the kernel's; 0 if the thread does not exist */
	struct counts total;
	struct counts logged; /* the part of the total that is in the log */
};

static struct thread *threads; /* by Valgrind's ThreadId */
static UInt thread_count;
static Bool has_called_exit;

/* The return from a signal's handler restores the shadow registers, with counts that were taken. */
static void start_running(ThreadId id, UNUSED ULong blocks)
{
	static const struct counts zero;

	VG_(set_shadow_regs_area)(id, SHADOW_AREA, 0, sizeof(zero), (const UChar *)&zero);
}

static void stop_running(ThreadId id, UNUSED ULong blocks)
{
	struct counts counts;

	VG_(get_shadow_regs_area)(id, (UChar *)&counts, SHADOW_AREA, 0, sizeof(counts));
	for (Int event = 0; event < SIMULATED_EVENT_COUNT; event++)
		threads[id].total.of[event] += counts.of[event];
}

static void flush_thread(struct thread *thread)
{
	HChar path[sizeof("/proc/self/task/4294967295/comm")];
	HChar comm[COMM_SIZE] = "";
	struct counts counts;
	Int length;
	Int fd;

	if (!thread->tid)
		return;
	VG_(sprintf)(path, "/proc/self/task/%d/comm", thread->tid);
	fd = VG_(fd_open)(path, VKI_O_RDONLY, 0);
	if (fd >= 0) {
		length = VG_(read)(fd, comm, sizeof(comm));
		comm[length > 0 ? length - 1 : 0] = '\0';
		VG_(close)(fd);
	}
	for (Int event = 0; event < SIMULATED_EVENT_COUNT; event++)
		counts.of[event] = thread->total.of[event] - thread->logged.of[event];
	thread->logged = thread->total;
	log_write(SIMULATOR_THREAD, thread->tid, &counts, comm);
}

static void flush_process(void)
{
	for (ThreadId id = 0; id < VG_N_THREADS; id++)
		flush_thread(&threads[id]);
	functions_flush(True);
}

static void begin_thread(ThreadId id)
{
	threads[id] = (struct thread){ .tid = VG_(gettid)() };
	thread_count++;
}

static void end_thread(ThreadId id)
{
	flush_thread(&threads[id]);
	thread_count -= threads[id].tid != 0;
	threads[id].tid = 0;
}

static void note_fork(UNUSED ThreadId id)
{
	log_write(SIMULATOR_FORKED, 0, NULL, "");
}

static void begin_child(ThreadId id)
{
	VG_(memset)(threads, 0, VG_N_THREADS * sizeof(*threads));
	thread_count = 0;
	begin_thread(id);
	functions_flush(False);
	log_write(SIMULATOR_CHILD, 0, NULL, VG_(args_the_exename));
}

static void before_syscall(UNUSED ThreadId id, UInt number, UWord *arguments, UNUSED UInt count)
{
	if (number == __NR_execve || number == __NR_execveat) {
		flush_process();
		launch_prepare_exec(arguments[number == __NR_execve ? 1 : 2]);
	}
	if (number == __NR_exit_group || (number == __NR_exit && thread_count == 1))
		has_called_exit = True;
}

static void after_syscall(ThreadId id, UInt number, UWord *arguments, UNUSED UInt count,
			  SysRes result)
{
	struct simulator_sample *sample = (struct simulator_sample *)arguments[1];

	if (number == __NR_prctl && (Int)arguments[0] == SIMULATOR_PRCTL &&
	    VG_(am_is_valid_for_client)((Addr)sample, sizeof(*sample), VKI_PROT_WRITE)) {
		sample->events = options.events;
		VG_(memcpy)(sample->counts, &threads[id].total, sizeof(sample->counts));
	}
	/* Rust seeds its hash tables so. Bytes that could become a secret stay random. */
	if (number == __NR_getrandom && arguments[2] & GETRANDOM_INSECURE && !sr_isError(result))
		VG_(memset)((void *)arguments[0], 1, sr_Res(result));
}

static void start(void)
{
	threads = VG_(calloc)("threads", VG_N_THREADS, sizeof(*threads));
	/* A block that is extended past a branch holds instructions that may not run. */
	VG_(clo_vex_control).guest_chase = False;
	/*
	 * Keeping fewer registers up to date is faster, but drops a load whose register is
	 * overwritten before it is used.
	 */
	if (options.events & 1U << SIMULATED_LOADS)
		VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtEachInsn;
	else
		VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
	launch_finish();
}

static void finish(UNUSED Int status)
{
	flush_process();
	log_write(has_called_exit ? SIMULATOR_EXITED : SIMULATOR_KILLED, 0, NULL, "");
}

static void print_no_usage(void)
{
}

static void register_tool(void)
{
	VG_(details_name)("hwtally");
	VG_(details_version)(HWTALLY_VERSION);
	VG_(details_description)("the simulator behind hwtally's --simulate");
	VG_(details_copyright_author)("Linked with Valgrind, under the GNU GPL.");
	VG_(details_bug_reports_to)("the maintainers of hwtally");
	VG_(basic_tool_funcs)(start, instrument_block, finish);
	VG_(needs_command_line_options)(launch_accept_option, print_no_usage, print_no_usage);
	VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
	VG_(track_start_client_code)(start_running);
	VG_(track_stop_client_code)(stop_running);
	VG_(track_pre_thread_first_insn)(begin_thread);
	VG_(track_pre_thread_ll_exit)(end_thread);
	VG_(atfork)(NULL, note_fork, begin_child);
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
