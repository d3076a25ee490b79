# SPDX-License-Identifier: MIT
# Where the registers of the guest's two meshes are. Their counters are RAM: a workload counts by
# writing to them with `devmem ADDRESS 64 VALUE`.

load helpers

MESHES=(0x7f000000 0x7e000000)

# register MESH NODE OFFSET: nodes are numbered in the order in which mesh.py adds them.
register() {
	echo $((MESHES[$1] + $2 * 0x10000 + $3))
}

# crosspoint_register MESH CROSSPOINT OFFSET. The first has three children, and the others two.
crosspoint_register() {
	register "$1" $(($2 ? 2 + 3 * $2 : 1)) "$3"
}

# add_to_counter MESH CROSSPOINT AMOUNT: a command that moves its first counter, of 16 bits.
add_to_counter() {
	local address
	address=$(crosspoint_register "$1" "$2" 0x2220)
	echo "devmem $address 64 \$((\$(devmem $address 64) + $3));"
}

# add_cycles MESH AMOUNT: a command that moves the DTC's cycle counter.
add_cycles() {
	local address
	address=$(register "$1" 4 0x2040)
	echo "devmem $address 64 \$((\$(devmem $address 64) + $2));"
}

# at_node NODE_ID [ALIAS]: an event of one home node in the first mesh.
at_node() {
	echo "arm_cmn_0/${2:-hnf_cache_miss},bynodeid,nodeid=$1/"
}
