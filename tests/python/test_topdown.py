# SPDX-License-Identifier: MIT
"""hwtally.topdown(), on a mock core whose top-down events are software events."""

import subprocess
from pathlib import Path

import hwtally
import pytest

MOCK = Path(__file__).parents[1] / "cli/mock-topdown.bash"


@pytest.fixture
def sysfs(tmp_path):
    subprocess.run(["bash", "-c", '. "$0"; mock_topdown_core', MOCK], cwd=tmp_path, check=True)
    return tmp_path / "sys"


def test_the_tree_and_its_finding_are_the_commands(sysfs, tmp_path):
    tree = hwtally.topdown(["sh", "-c", "exit 3"], drill=True, sysfs=sysfs)
    (finding,) = tree.findings
    node = tree[finding.name]
    assert tree.returncode == 3
    assert finding.name.endswith("memory_bound")
    assert finding.text.endswith("-- sh -c 'exit 3'")
    assert (round(node.value), node.depth, node.above_threshold) == (50, 2, True)
    assert tree[node.parent].depth == 1
    assert "<==" in str(tree)

    tree.save(tmp_path / "tree.jsonl")
    assert hwtally.read(tmp_path / "tree.jsonl").findings[0].text == finding.text


def test_the_depth_limits_the_tree(sysfs):
    assert [node.depth for node in hwtally.topdown("true", depth=1, sysfs=sysfs)] == [1] * 4


def test_what_cannot_be_done_is_refused(sysfs):
    for options in {"depth": 0}, {"events": "cs"}, {"interval": 1}, {"drill": True, "by": "tid"}:
        with pytest.raises(hwtally.UsageError):
            hwtally.topdown("true", sysfs=sysfs, **options)
    (sysfs / "bus/event_source/devices/cpu").rename(sysfs / "gone")
    with pytest.raises(hwtally.UnsupportedError, match="needs a hardware PMU"):
        hwtally.topdown("true", sysfs=sysfs)
