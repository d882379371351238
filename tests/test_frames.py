"""What scripts written for scikit-learn pass in: DataFrames of every type, and its spellings."""

import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, mixture
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import cosine_similarity

import twinclust as tc
from twinclust import MeanShift, plots

X, TRUTH = make_blobs(90, centers=[(1, 9), (12, 0), (14, 14)], random_state=0)
FRAME = pd.DataFrame(X, columns=["a", "b"])
DAYS = pd.date_range("2020", periods=90)


@pytest.mark.parametrize("times", [DAYS, DAYS.tz_localize("UTC"), DAYS - DAYS[0]])
@pytest.mark.parametrize("others", [[], ["a"]])
def test_a_column_of_times_is_refused_by_name(times, others):
    with pytest.raises(ValueError, match="column 't' of X holds times"):
        tc.KMeans(2).fit(FRAME[others].assign(t=times))


def test_times_are_no_targets():
    with pytest.raises(ValueError, match="y holds times"):
        tc.KNeighborsRegressor().fit(X, DAYS.to_numpy())


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_column_of_text_is_refused_by_name(dtype):
    with pytest.raises(ValueError, match="column 'town' of X holds text"):
        tc.KMeans(2).fit(FRAME.assign(town=pd.Series(["Ely"] * 90, dtype=dtype)))


def test_starts_are_matched_by_column_name():
    start = FRAME[:3][["b", "a"]]
    assert (tc.KMeans(3, init=start, max_iter=0).fit(FRAME).cluster_centers_ == X[:3]).all()
    assert (tc.CanopyKMeans(3, init=start, max_iter=0).fit(FRAME).cluster_centers_ == X[:3]).all()
    assert (tc.GaussianMixture(3, means_init=start, max_iter=0).fit(FRAME).means_ == X[:3]).all()


def test_several_nullable_outputs_can_be_scored():
    truth = np.c_[TRUTH == 0, TRUTH == 1]
    assert tc.KNeighborsClassifier().fit(X, pd.DataFrame(truth, dtype="boolean")).score(X, truth) == 1


def test_scikit_learns_spellings_give_the_same_results():
    assert tc.silhouette_score(X, TRUTH, metric="l2") == tc.silhouette_score(X, TRUTH)
    for ours, theirs in [
        (tc.AgglomerativeClustering(3), tc.AgglomerativeClustering(3, metric="l2")),
        tuple(tc.KernelKMeans(3, kernel=name, random_state=0) for name in ("polynomial", "poly")),
    ]:
        assert (ours.fit_predict(X) == theirs.fit_predict(X)).all()
    doubled = tc.DBSCAN(0.7, min_samples=6).fit(X, sample_weight=2)
    assert (doubled.labels_ == tc.DBSCAN(0.7, min_samples=3).fit_predict(X)).all()


def test_a_hierarchy_forgives_distances_that_rounding_made_negative():
    distances = 1 - cosine_similarity(X)
    distances[0, 0] = -2e-16
    model = tc.AgglomerativeClustering(3, metric="precomputed", linkage="average")
    assert (model.fit_predict(distances) == model.set_params(metric="cosine").fit_predict(X)).all()
    with pytest.raises(ValueError, match="Negative"):
        model.set_params(metric="precomputed").fit(distances - 0.01)


def test_plots_say_when_a_model_is_scikit_learns():
    with pytest.raises(TypeError, match="twinclust's"):
        plots.dendrogram(cluster.AgglomerativeClustering().fit(X))
    with pytest.raises(TypeError, match="twinclust's"):
        plots.ellipses(X, mixture.GaussianMixture().fit(X))


def test_seeds_are_matched_by_column_name():
    frame = pd.DataFrame({"a": [0, 2], "b": [50, 50]})
    model = MeanShift(bandwidth=3, seeds=frame[["b", "a"]]).fit(frame)
    assert model.cluster_centers_.tolist() == [[1, 50]]
