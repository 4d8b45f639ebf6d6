"""Times the shards of a build and the final build, beside one whole cold build.

Shards run one after another, each on an empty cache, as if all had started at once on nodes of
their own. Their caches are then merged for the final build.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from many_stencils import build, show, write_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=240, help="stencils")
    parser.add_argument("--shards", type=int, default=8)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        whole, sharded = Path(scratch, "whole"), Path(scratch, "sharded")
        write_model(whole, chosen.count)
        write_model(sharded, chosen.count)
        cold, _ = build(whole)
        times = []
        for number in range(1, chosen.shards + 1):
            cache = f"{scratch}/cache-{number}"
            times.append(
                build(sharded, f"--shard={number}/{chosen.shards}", GT_AOT_CACHE_DIR=cache)[0]
            )
            shutil.copytree(cache, sharded / "cache", dirs_exist_ok=True)
        final, report = build(sharded)
    assert report["lowered"] == report["compiled"] == []
    show("the slowest shard", max(times), "the mean", statistics.mean(times), "1.3")
    show("the final build", final, "a whole cold build", cold, "0.1")


if __name__ == "__main__":
    main()
