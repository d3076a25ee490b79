/* SPDX-License-Identifier: MIT */
/* Updates a task table from procfs: at the start, after lost records, or in place of records. */
#pragma once

#include "task/table.h"

struct proc_scan {
	struct task_table *table;
	struct idmap unmatched; /* by pid: the processes that are not in the target */
	uint32_t number; /* of the latest scan, from 1 */
	int_vec vanished; /* threads that it listed, and that exited before they were read */
	int_vec ids; /* scratch */
};

void proc_scan_init(struct proc_scan *scan, struct task_table *table);

/* Adds the target's tasks that the table lacks. */
void proc_scan_all(struct proc_scan *scan, bool detects_exits);

/* Adds the threads of one process that the table lacks. */
void proc_scan_process(struct proc_scan *scan, struct process_entry *process);

void proc_scan_release(struct proc_scan *scan);
