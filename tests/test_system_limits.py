"""Free memory and cores follow the limits on the process."""

import os
import sys

import pytest

from flock_addon import control_groups, memory, parallel

VERSION_2 = {"memory.max": "900000", "memory.current": "500000", "memory.stat": "anon 7\ninactive_file 100000\n"}
VERSION_2 |= {"cpu.max": "250000 100000"}
VERSION_1 = {
    "memory.limit_in_bytes": "900000",
    "memory.usage_in_bytes": "500000",
    "memory.stat": "inactive_file 7\ntotal_inactive_file 100000\n",
    "cpu.cfs_quota_us": "250000",
    "cpu.cfs_period_us": "100000",
}
NO_LIMITS = {
    "memory.max": "max",
    "cpu.max": "max 100000",
    "memory.limit_in_bytes": str(2**63),
    "cpu.cfs_quota_us": "-1",
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")


@linux
@pytest.mark.parametrize("limited", ["", "farm", "farm/job"])
@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["version 1", "version 2"])
def test_a_limit_on_the_group_or_on_one_above_it_applies(files, limited, tmp_path, monkeypatch):
    membership = "0::/farm/job\n" if files is VERSION_2 else "4:memory:/farm/job\n2:cpu,cpuacct:/farm/job\n0::/\n"
    (tmp_path / "membership").write_text(membership)
    for group in ("", "farm", "farm/job") if limited else ("",):  # a container sees its own group as the top
        for name, text in files.items():
            folder = tmp_path / (name.partition(".")[0] if files is VERSION_1 else "") / group
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text if group == limited else NO_LIMITS.get(name, text))
    monkeypatch.setattr(control_groups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(control_groups, "MOUNT", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert (memory.free_memory(), parallel.core_count()) == (500_000, 3)


@linux
def test_a_process_that_is_pinned_to_one_core_counts_one():
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(usual)})
    try:
        assert parallel.core_count() == 1
    finally:
        os.sched_setaffinity(0, usual)
