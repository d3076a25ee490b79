#!/bin/bash
# SPDX-License-Identifier: MIT
# The latency and the throughput of some AVX instructions, in cycles. Arguments go to `bench`.
#
# $HWTALLY names the command, if it is not on the PATH.
set -euo pipefail

# For the latency, each copy reads the result of the one before. For the throughput, none does.
exec "${HWTALLY:-hwtally}" bench --format table --batch - \
	-L op vpaddd,vpmulld,vaddps,vmulps,vpshufb "$@" <<'END'
name,code
latency,"{op} xmm0, xmm0, xmm1"
throughput,"{op} xmm0, xmm1, xmm2"
END
