import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.neighbors import radius_neighbors_graph

from tests import awkward
from tests.awkward_metrics import ON_ROWS, rows_for
from tests.routes import EXACT_ROUTES, ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import DBSCAN, OPTICS, fast, plots

X = awkward.groups(np.random.default_rng(0), 250, 2)
ANY_TABLE = st.sampled_from(awkward.MAKERS).flatmap(lambda maker: awkward.tables(maker, 70, (1, 2, 9)))


@pytest.mark.parametrize("metric", ON_ROWS)
@settings(max_examples=8)
@given(table=ANY_TABLE, quantile=st.sampled_from([None, 0.02, 0.3]))
def test_twins_agree(metric, table, quantile):
    points = rows_for(metric, table[0])

    def call(twin):
        distances = twin.pairwise_distances(points, metric=metric)
        max_eps = np.inf if quantile is None else float(np.quantile(distances, quantile, method="lower"))
        return twin.optics(points, 3, max_eps, metric), twin.optics(distances, 2, max_eps, "precomputed")

    assert_same_bits(call, ROUTES[::3], may_refuse=True)


@pytest.mark.parametrize(("max_eps", "route"), [(1.5, "radius graph"), (np.inf, "SIMD blocks")])
def test_each_route_runs_and_breaks_ties_alike(max_eps, route):
    points = np.random.default_rng(0).integers(45, size=(900, 2))

    def call(twin):
        return twin.optics(points, 4, max_eps)

    assert route in routes_taken(call)
    assert_routes_agree(call, EXACT_ROUTES[::2])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_eps": 0.8, "xi": 0.02, "min_cluster_size": 0.04},
        {"min_samples": 0.05, "predecessor_correction": False},
        {"cluster_method": "dbscan", "eps": 0.5, "metric": "manhattan"},
    ],
)
def test_the_answer_is_scikit_learns(backend, options):
    # From rows, scikit-learn measures a pair in two ways, whose last bits break ties differently on Arm.
    distances = pairwise_distances(X, metric=options.get("metric", "minkowski"))
    theirs = cluster.OPTICS(**options | {"metric": "precomputed"}).fit(distances)
    ours = OPTICS(backend=backend, **options).fit(X)
    for name in {"ordering_", "predecessor_", "labels_", "cluster_hierarchy_"} & set(vars(theirs)):
        assert np.array_equal(getattr(ours, name), getattr(theirs, name)), name
    np.testing.assert_allclose(ours.reachability_, theirs.reachability_)


def test_a_cut_puts_the_core_rows_in_dbscans_clusters():
    dbscan = DBSCAN(0.5).fit(X)
    cores = dbscan.core_sample_indices_
    assert adjusted_rand_score(OPTICS().fit(X).dbscan_clustering(0.5)[cores], dbscan.labels_[cores]) == 1


def test_with_no_limit_one_cut_holds_every_row():
    assert not OPTICS(cluster_method="dbscan").fit_predict(X).any()


@pytest.mark.parametrize(
    "options", [{"min_samples": 1}, {"xi": 2}, {"max_eps": -1}, {"min_cluster_size": 999}]
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        OPTICS(**options).fit(X)


def test_the_plot_has_a_step_for_each_row():
    model = OPTICS(min_samples=10).fit(X)
    heights = np.concatenate([patch.get_data().values for patch in plots.reachability(model).patches])
    assert np.array_equal(heights[1:], fast.optics(X, 10).reachability[model.ordering_[1:]])


def test_sparse_rows_and_graphs_give_the_dense_walk(backend):
    rows = np.random.default_rng(0).normal(size=(40, 3)).clip(0) + np.eye(40, 3)
    graph = radius_neighbors_graph(rows, 1.0, mode="distance")
    expected = OPTICS(max_eps=1.0).fit(rows).core_distances_
    for X, metric in [(csr_array(rows), "euclidean"), (graph, "precomputed")]:
        assert OPTICS(max_eps=1.0, metric=metric, backend=backend).fit(X).core_distances_ == pytest.approx(
            expected
        )


def test_p_alone_chooses_minkowskis_distance():
    found = OPTICS(min_samples=2, p=1).fit([[0, 0], [3, 4], [9, 12]])
    assert found.core_distances_.tolist() == [7, 7, 14]


def test_a_refit_forgets_the_valleys_of_the_last():
    model = OPTICS().fit(X).set_params(cluster_method="dbscan").fit(X)
    assert not hasattr(model, "cluster_hierarchy_")
