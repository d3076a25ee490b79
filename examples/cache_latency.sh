#!/bin/bash
# SPDX-License-Identifier: MIT
# The latency of a load on x86-64, for working sets from 4 KiB to 256 MiB. Arguments go to `bench`:
#
#	cache_latency.sh                                   # a table
#	cache_latency.sh --format html -o latency.html     # a curve
#
# $HWTALLY names the command, if it is not on the PATH.
set -euo pipefail

# Sattolo's shuffle links the cache lines into one random ring, which no prefetcher can follow.
ring='
	mov rax, r14
	mov ecx, {size} / 64
2:	mov [rax], rax			# Each line starts by pointing to itself.
	add rax, 64
	dec ecx
	jnz 2b

	mov r8, 6364136223846793005	# The multiplier of a linear congruential generator
	mov ecx, {size} / 64 - 1
3:	imul rbx, r8
	inc rbx
	mov rax, rbx
	mul rcx				# RDX is now a random line below line RCX.
	shl rdx, 6
	imul rax, rcx, 64
	mov r9, [r14 + rax]		# Swap their pointers.
	mov r10, [r14 + rdx]
	mov [r14 + rax], r10
	mov [r14 + rdx], r9
	dec ecx
	jnz 3b'

exec "${HWTALLY:-hwtally}" bench --name load --format table \
	-P size 4K 256M -D x2 --memory '{size}' --memory-from-start --keep-registers 1 \
	-asm_one_time_init "$ring" -asm_init 'mov rax, r14' -asm 'mov rax, [rax]' "$@"
