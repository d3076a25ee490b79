# SPDX-License-Identifier: MIT
"""The interface of kernelNanoBench, from nanoBench.

Snippets run in the kernel if hwtally's module is loaded and this user may use it, and otherwise in
user mode. Memory keeps its contents and its physical pages from one run to the next.
"""

import collections
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import hwtally
from hwtally import _hwtally

from . import _checked_value, _warn

PFC_START_ASM = ".quad 0xE0B513B1C2813F04"
PFC_STOP_ASM = ".quad 0xF0B513B1C2813F04"

_DEVICE = "/dev/hwtally_bench"
_DEFAULT_R14_SIZE = 1 << 20
_END_LABEL = "\n1:"
_File = str | os.PathLike[str]

# These hold keywords of hwtally.bench(), and "verbose".
_parameters: dict[str, Any] = {}
# R14 is the middle of its area, until setR14Size().
_memory = {"memory_size": 2 * _DEFAULT_R14_SIZE, "memory_from_start": False}


def _memory_keywords() -> dict[str, Any]:
    return _memory | {"keep_memory": True, "ring_0": os.access(_DEVICE, os.R_OK | os.W_OK)}


def setNanoBenchParameters(
    config: str | None = None, configFile: _File | None = None, msrConfig: str | None = None,
    msrConfigFile: _File | None = None, fixedCounters: bool | None = None,
    nMeasurements: int | None = None, unrollCount: int | None = None, loopCount: int | None = None,
    warmUpCount: int | None = None, initialWarmUpCount: int | None = None,
    alignmentOffset: int | None = None, codeOffset: int | None = None,
    drainFrontend: bool | None = None, aggregateFunction: str | None = None,
    range: bool | None = None, basicMode: bool | None = None, noMem: bool | None = None,
    noNormalization: bool | None = None, verbose: bool | None = None,
) -> None:
    """Sets each parameter that is not None, for all later runs."""
    given = dict(
        config=Path(configFile) if configFile else config,
        msr_config=Path(msrConfigFile) if msrConfigFile else msrConfig,
        fixed_counters=fixedCounters, measurements=nMeasurements, unroll_count=unrollCount,
        loop_count=loopCount, warm_up_count=warmUpCount, initial_warm_up_count=initialWarmUpCount,
        alignment_offset=alignmentOffset, code_offset=codeOffset, drain_front_end=drainFrontend,
        aggregate="median" if aggregateFunction == "med" else aggregateFunction, range=range,
        basic_mode=basicMode, no_mem=noMem, no_normalization=noNormalization, verbose=verbose)
    _parameters.update((name, value) for name, value in given.items() if value is not None)


def resetNanoBench() -> None:
    """Restores the defaults of setNanoBenchParameters()."""
    _parameters.clear()


def setR14Size(size: int) -> None:
    """Makes R14 the start of `size` bytes, as set-R14-size.sh does. A new size zeroes memory."""
    _memory.update(memory_size=size, memory_from_start=True)


def getR14Size() -> int:
    """Returns how many bytes there are from R14 on."""
    return _memory["memory_size"] if _memory["memory_from_start"] else _DEFAULT_R14_SIZE


def getAddress(register: str) -> str:
    """Returns the address that R14, RDI, RSI, RBP or RSP starts with, as "0x..."."""
    return hex(_hwtally.bench_address(_memory_keywords(), register))


def _piece(code: str, object_file: _File | None, binary_file: _File | None) -> str | bytes:
    if code:
        return code + _END_LABEL
    file = object_file or binary_file
    return Path(file).read_bytes() if file else ""


def runNanoBench(
    code: str = "", codeObjFile: _File | None = None, codeBinFile: _File | None = None,
    init: str = "", initObjFile: _File | None = None, initBinFile: _File | None = None,
    lateInit: str = "", lateInitObjFile: _File | None = None, lateInitBinFile: _File | None = None,
    oneTimeInit: str = "", oneTimeInitObjFile: _File | None = None,
    oneTimeInitBinFile: _File | None = None, cpu: int | None = None,
) -> collections.OrderedDict[str, float]:
    """Returns each counter's value. One that was not counted is left out, with a warning."""
    keywords = _parameters | _memory_keywords()
    is_verbose = keywords.pop("verbose", False)
    result = hwtally.bench(
        _piece(code, codeObjFile, codeBinFile),
        init=_piece(init, initObjFile, initBinFile),
        late_init=_piece(lateInit, lateInitObjFile, lateInitBinFile),
        one_time_init=_piece(oneTimeInit, oneTimeInitObjFile, oneTimeInitBinFile),
        cpu=-1 if cpu is None else cpu, keep_registers=False, allow_msr_writes=True, timeout=0,
        **keywords)
    for remark in result.remarks.values():
        _warn(remark)
    if is_verbose:
        print(result, file=sys.stderr)
    return collections.OrderedDict((reading.name, float(value)) for reading in result
                                   if (value := _checked_value(reading)) is not None)


def _run(argv: list[_File], text: str = "") -> None:
    process = subprocess.run(argv, input=text, capture_output=True, text=True)
    if process.returncode:
        raise hwtally.Error(f"{argv[0]} failed: {process.stderr.strip()}")


def assemble(code: str, objFile: _File) -> None:
    """Writes an object file whose .text is the code."""
    # Only the library expands nanoBench's macros, so `as` gets the finished bytes.
    lines = [f".byte {byte}\n" for byte in _hwtally.bench_code(code + _END_LABEL)]
    _run([*shlex.split(os.environ.get("AS") or "as"), "-o", objFile], "".join(lines))


def objcopy(source: _File, target: _File) -> None:
    """Writes an object file's .text as plain bytes."""
    _run(["objcopy", "-j", ".text", "-O", "binary", source, target])
