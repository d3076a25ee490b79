/* SPDX-License-Identifier: MIT */
/*
 * Adds the counting to a block of Valgrind's intermediate code. The block's instructions are summed
 * here, once, so that running it costs one addition for each event.
 */
#include "simulator.h"

#include <pub_tool_clientstate.h>

struct block {
	IRSB *out;
	Int shadow_offset;
	struct counts *function; /* NULL unless functions are counted */
	struct counts pending; /* of the instructions since the last addition */
};

#if defined(VGA_amd64)

static const UChar *skip_prefixes(const UChar *code)
{
	while (*code &&
	       (VG_(strchr)("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", (HChar)*code) ||
		(*code & 0xf0) == 0x40))
		code++;
	return code;
}

static Bool is_branch(Addr address)
{
	const UChar *code = skip_prefixes((const UChar *)address);

	switch (code[0]) {
	case 0x0f: /* jcc */
		return (code[1] & 0xf0) == 0x80;
	case 0xff: /* indirect call and jmp */
		return (code[1] >> 3 & 7) == 2 || (code[1] >> 3 & 7) == 4;
	case 0xc2: /* ret */
	case 0xc3:
	case 0xe8: /* call */
	case 0xe9: /* jmp */
	case 0xeb:
		return True;
	default: /* short jcc; loop and jrcxz */
		return (code[0] & 0xf0) == 0x70 || (code[0] & 0xfc) == 0xe0;
	}
}

/* Valgrind does bt, bts, btr and btc of a register on the stack. */
static Bool fakes_memory_access(Addr address)
{
	const UChar *code = skip_prefixes((const UChar *)address);

	return code[0] == 0x0f && (code[1] & 0xe7) == 0xa3 && code[2] >= 0xc0;
}

#else

static Bool is_branch(Addr address)
{
	const UInt code = *(const UInt *)address;

	return (code & 0x5c000000) == 0x14000000 /* b, bl, cbz, tbz */ ||
	       (code & 0xff000000) == 0x54000000 /* b.cond */ ||
	       (code & 0xfe000000) == 0xd6000000 /* br, blr, ret */;
}

static Bool fakes_memory_access(UNUSED Addr address)
{
	return False;
}

#endif

static void note_memory_access(const IRStmt *statement, struct counts *counts)
{
	IREffect effect = Ifx_None;

	if (statement->tag == Ist_LoadG ||
	    (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Load))
		effect = Ifx_Read;
	else if (statement->tag == Ist_Store || statement->tag == Ist_StoreG)
		effect = Ifx_Write;
	else if (statement->tag == Ist_CAS)
		effect = Ifx_Modify;
	else if (statement->tag == Ist_LLSC)
		effect = statement->Ist.LLSC.storedata ? Ifx_Write : Ifx_Read;
	else if (statement->tag == Ist_Dirty)
		effect = statement->Ist.Dirty.details->mFx;
	counts->of[SIMULATED_LOADS] |= effect == Ifx_Read || effect == Ifx_Modify;
	counts->of[SIMULATED_STORES] |= effect == Ifx_Write || effect == Ifx_Modify;
}

static IRExpr *constant(ULong value)
{
	return IRExpr_Const(IRConst_U64(value));
}

/* An operand must be a constant or a temporary. */
static IRExpr *temporary(struct block *block, IRExpr *value)
{
	const IRTemp name = newIRTemp(block->out->tyenv, Ity_I64);

	addStmtToIRSB(block->out, IRStmt_WrTmp(name, value));
	return IRExpr_RdTmp(name);
}

static IRExpr *sum(struct block *block, IRExpr *counter, IRExpr *amount)
{
	return temporary(block, IRExpr_Binop(Iop_Add64, temporary(block, counter), amount));
}

static void add_to_event(struct block *block, Int event, IRExpr *amount)
{
	const Int offset = block->shadow_offset + event * (Int)sizeof(ULong);
	IRExpr *address;

	if (!(options.events & 1U << event))
		return;
	addStmtToIRSB(block->out,
		      IRStmt_Put(offset, sum(block, IRExpr_Get(offset, Ity_I64), amount)));
	if (!block->function)
		return;
	address = constant((Addr)&block->function->of[event]);
	addStmtToIRSB(block->out,
		      IRStmt_Store(Iend_LE, address,
				   sum(block, IRExpr_Load(Iend_LE, Ity_I64, address), amount)));
}

static void add_pending(struct block *block)
{
	for (Int event = 0; event < SIMULATED_EVENT_COUNT; event++) {
		if (block->pending.of[event])
			add_to_event(block, event, constant(block->pending.of[event]));
	}
	block->pending = (struct counts){ 0 };
}

static void retire(struct block *block, const struct counts *instruction)
{
	for (Int event = 0; event < SIMULATED_EVENT_COUNT; event++)
		block->pending.of[event] += instruction->of[event];
}

static void retire_if(struct block *block, const struct counts *instruction, IRExpr *condition)
{
	IRExpr *one_or_zero = temporary(block, IRExpr_Unop(Iop_1Uto64, condition));

	for (Int event = 0; event < SIMULATED_EVENT_COUNT; event++) {
		if (instruction->of[event])
			add_to_event(block, event, one_or_zero);
	}
}

/* Where the block goes on at the statement @end: 0 if that is known only when it runs. */
static Addr successor(const IRSB *in, Int end)
{
	if (end < in->stmts_used)
		return in->stmts[end]->Ist.IMark.addr;
	return in->next->tag == Iex_Const ? in->next->Iex.Const.con->Ico.U64 : 0;
}

/*
 * Copies the statements of the instruction that starts at @first, and returns their end.
 *
 * Valgrind jumps back to an instruction for each round of a `rep` and each retry of a locked one,
 * and stays at one that faults. Hardware counts it once, when it retires. So any but a branch is
 * counted only on the ways that lead away from it.
 */
static Int add_instruction(struct block *block, const IRSB *in, Int first)
{
	const Addr address = in->stmts[first]->Ist.IMark.addr;
	const Bool is_decoded = in->stmts[first]->Ist.IMark.len > 0;
	const Bool branches = is_decoded && is_branch(address);
	struct counts counts = { .of[SIMULATED_INSTRUCTIONS] = 1,
				 .of[SIMULATED_BRANCHES] = branches };
	Int end = first + 1;

	for (; end < in->stmts_used && in->stmts[end]->tag != Ist_IMark; end++) {
		if (is_decoded && !fakes_memory_access(address))
			note_memory_access(in->stmts[end], &counts);
	}
	if (!is_decoded)
		log_write(SIMULATOR_UNDECODED, 0, NULL, VG_(args_the_exename));
	if (branches)
		retire(block, &counts);
	for (Int i = first; i < end; i++) {
		IRStmt *statement = in->stmts[i];

		if (statement->tag == Ist_Exit)
			add_pending(block);
		if (statement->tag == Ist_Exit && !branches &&
		    statement->Ist.Exit.dst->Ico.U64 != address)
			retire_if(block, &counts, statement->Ist.Exit.guard);
		addStmtToIRSB(block->out, statement);
	}
	if (!branches && successor(in, end) != address)
		retire(block, &counts);
	return end;
}

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
		       UNUSED const VexGuestExtents *extents, UNUSED const VexArchInfo *host,
		       UNUSED IRType guest_word, UNUSED IRType host_word)
{
	struct block block = {
		.out = deepCopyIRSBExceptStmts(in),
		.shadow_offset = layout->total_sizeB,
		.function = options.counts_functions ? functions_find(closure->readdr) : NULL,
	};
	Int next = 0;

	/* What precedes the first instruction is Valgrind's check for code that has changed. */
	for (; next < in->stmts_used && in->stmts[next]->tag != Ist_IMark; next++)
		addStmtToIRSB(block.out, in->stmts[next]);
	while (next < in->stmts_used)
		next = add_instruction(&block, in, next);
	add_pending(&block);
	return block.out;
}
