#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Write the discovery registers of a 3x2 Arm CMN-700 mesh to standard output.

Loaded into plain RAM, they are enough for Linux's arm-cmn driver to probe a mesh, publish its
events and enforce its limits. A counter stands still until something writes to it.

Each node has 64 KiB, in the order in which they are added here. cmn.bash relies on that order.
"""

import struct
import sys
from collections import Counter

COLUMNS, ROWS = 3, 2
NODE_BYTES = 0x10000

# Types of node
CFG, DTC, HNI, HNF, XP, RNI = 2, 3, 4, 5, 6, 10
# What a crosspoint's port connects to
DEVICE_RNI, DEVICE_HND, DEVICE_HNF = 0x01, 0x0A, 0x0E
# The bit of a node's id that is its crosspoint's port
PORT_1 = 4

# Registers of every node
NODE_INFO, CHILD_INFO, CHILD_POINTERS = 0x0, 0x80, 0x100
# Of a crosspoint
PORT_0_DEVICE, PORT_1_DEVICE = 0x8, 0x10
# Of the root
PERIPHERAL_ID, GLOBAL_INFO, GLOBAL_INFO_1 = 0x8, 0x900, 0x908


class Mesh:
    """The memory of a mesh, in which a node is known by its offset."""

    def __init__(self) -> None:
        self.memory = bytearray()
        self.nodes_of_type: Counter[int] = Counter()

    def put(self, offset: int, value: int) -> None:
        struct.pack_into("<Q", self.memory, offset, value)

    def add_node(self, node_type: int, node_id: int) -> int:
        node = len(self.memory)
        self.memory.extend(bytes(NODE_BYTES))
        logical_id = self.nodes_of_type[node_type]
        self.nodes_of_type[node_type] += 1
        self.put(node + NODE_INFO, node_type | node_id << 16 | logical_id << 32)
        return node

    def set_children(self, parent: int, children: list[int]) -> None:
        self.put(parent + CHILD_INFO, len(children) | CHILD_POINTERS << 16)
        for index, child in enumerate(children):
            self.put(parent + CHILD_POINTERS + 8 * index, child)

    def add_crosspoint(self, column: int, row: int) -> int:
        """Port 0 has a home node. Port 1 has the mesh's one DTC, or else a request node."""
        node_id = column << 5 | row << 3
        crosspoint = self.add_node(XP, node_id)
        children = [self.add_node(HNF, node_id)]
        self.put(crosspoint + PORT_0_DEVICE, DEVICE_HNF)
        device, types = (DEVICE_RNI, [RNI]) if node_id else (DEVICE_HND, [HNI, DTC])
        self.put(crosspoint + PORT_1_DEVICE, device)
        children += [self.add_node(node_type, node_id | PORT_1) for node_type in types]
        self.set_children(crosspoint, children)
        return crosspoint


def main() -> None:
    mesh = Mesh()
    root = mesh.add_node(CFG, 0)
    mesh.put(root + PERIPHERAL_ID, 0x3C | 4 << 32)  # Part 0x43c is the CMN-700.
    # One channel of each kind: RSP and DAT, then SNP and REQ.
    mesh.put(root + GLOBAL_INFO, 1 << 52 | 1 << 50)
    mesh.put(root + GLOBAL_INFO_1, 1 << 2 | 1)
    places = [(column, row) for row in range(ROWS) for column in range(COLUMNS)]
    mesh.set_children(root, [mesh.add_crosspoint(*place) for place in places])
    sys.stdout.buffer.write(mesh.memory)


if __name__ == "__main__":
    main()
