"""dask_distinct.py [FILE.npy]: counts the distinct values of an array, over Dask partitions.

Each partition becomes a small sketch and an exact set. Dask pickles them to move them between
workers, and merges them in a tree.
"""

import sys
from typing import Any

import dask.bag
import numpy as np
import satom
from distributed import Client

PARTITIONS = 8
Summary = tuple[satom.HyperLogLog, satom.Set]


def summarize(partition: Any) -> Summary:
    sketch, exact = satom.HyperLogLog(), satom.Set(partition.dtype)
    sketch.add(partition)
    exact.insert(partition)
    return sketch, exact


def merge(left: Summary, right: Summary) -> Summary:
    """Makes a new summary, as a task must not change its inputs."""
    sketch, exact = satom.HyperLogLog(), satom.Set(left[1].key_dtype)
    for their_sketch, their_set in (left, right):
        sketch.merge(their_sketch)
        exact.insert(their_set.items())
    return sketch, exact


def main(arguments: list[str]) -> None:
    values = np.load(arguments[0]) if arguments else np.random.default_rng(0).zipf(1.2, 10**6)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        workers = len(client.nthreads())
        print(f"{values.size} values in {PARTITIONS} partitions, on {workers} workers")
        parts = dask.bag.from_sequence(np.array_split(values.ravel(), PARTITIONS), partition_size=1)
        sketch, exact = parts.map(summarize).fold(merge, split_every=2).compute()
    print(f"estimated: {sketch.estimate()}")
    print(f"exact: {len(exact)}")


if __name__ == "__main__":
    main(sys.argv[1:])
