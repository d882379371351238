"""The same bits on a real cluster of worker processes, on loopback."""

import numpy as np
import pytest

from tests import awkward
from tests.distributed.fits import found, uneven
from twinclust import GaussianMixture, KMeans

da, distributed = pytest.importorskip("dask.array"), pytest.importorskip("distributed")

RNG = np.random.default_rng(0)
POINTS, WEIGHTS = awkward.groups(RNG, 5000, 4), RNG.integers(0, 4, 5000)


def spread_out():
    return da.from_array(POINTS, (uneven(RNG, len(POINTS), 7), -1))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **options) as cluster, distributed.Client(cluster) as client:
        yield client


def scale(client, workers):
    client.cluster.scale(workers)
    client.wait_for_workers(workers)


def losing_a_worker(client, monkeypatch, at):
    """Make a worker that holds chunks vanish, with all it knows, before the question numbered `at`."""
    from twinclust.distributed.on_dask import DaskTable

    compute, questions, lost = DaskTable.compute, iter(range(10**6)), []

    def interrupted(table, *arguments):
        if next(questions) == at:
            (holders,) = client.who_has(distributed.futures_of(table.chunks[0])).values()
            lost.extend(client.restart_workers(list(holders)))
        return compute(table, *arguments)

    monkeypatch.setattr(DaskTable, "compute", interrupted)
    return lost


def bytes_moved_by_a_fit(client):
    """Between the workers, when each holds one chunk."""

    def received():
        logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log)).values()
        return sum(entry["total"] for log in logs for entry in log)

    parts = zip(np.array_split(POINTS, 3), client.nthreads(), strict=True)
    blocks = [da.from_delayed(client.scatter(part, workers=[at]), part.shape, float) for part, at in parts]
    rows = da.concatenate(blocks).persist()
    distributed.wait(rows)
    before = received()
    KMeans(9, init=POINTS[:9], tol=0, max_iter=20).fit(rows)
    return received() - before


def test_one_to_three_workers_give_the_bits_of_the_fit_in_memory_even_when_one_is_lost(client, monkeypatch):
    """One test, so that parallel runs start one cluster."""
    plain, refined = KMeans(5, refine=False, random_state=0), KMeans(4, random_state=0, max_iter=3)
    mixture = GaussianMixture(3, max_iter=3, init_params="k-means++", random_state=0)
    for workers in (1, 2, 3):
        scale(client, workers)
        assert found(plain, spread_out(), WEIGHTS) == found(plain, POINTS, WEIGHTS), workers
    for model in refined, mixture:
        assert found(model, spread_out()) == found(model, POINTS)

    assert bytes_moved_by_a_fit(client) == 0

    for question in (7, 16):  # while seeding, and between two of Lloyd's steps
        with monkeypatch.context() as patch:
            lost = losing_a_worker(client, patch, question)
            assert found(plain, spread_out(), WEIGHTS) == found(plain, POINTS, WEIGHTS)
            assert lost
