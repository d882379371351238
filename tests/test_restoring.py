"""A model whose documented attributes are set by hand answers as the fitted one does."""

import numpy as np
import pytest
from sklearn import clone
from sklearn.exceptions import NotFittedError

import twinclust as tc

X = np.random.default_rng(0).normal(size=(60, 2)) + np.arange(60)[:, None] % 3 * 5
CODES, Y = X.round() // 3, np.arange(60) % 3
METHODS = ["predict", "transform", "predict_proba", "score_samples", "decision_function", "score", "bic"]
MIXTURE = "weights_ means_ covariances_"
CASES = [
    (tc.KMeans(3), X, "cluster_centers_"),
    (tc.Canopy(), X, "cluster_centers_"),
    (tc.CanopyKMeans(3), X, "cluster_centers_ canopy_centers_ t1_"),
    (tc.BisectingKMeans(3), X, "cluster_centers_ splits_"),
    (tc.KMeansOutlierDetector(3), X, "cluster_centers_ radii_ offset_"),
    (tc.GaussianMixture(3), X, MIXTURE + " precisions_cholesky_"),
    *[(tc.GaussianMixture(3, covariance_type=t), X, MIXTURE) for t in ("full", "tied", "diag", "spherical")],
    (tc.DBSCAN(1.5), X, "labels_ core_sample_indices_ components_ eps_"),
    (tc.MeanShift(), X, "cluster_centers_"),
    (tc.Birch(), X, "subcluster_centers_ subcluster_labels_"),
    (tc.KernelKMeans(3), X, "centres_ rows_ origin_ gamma_"),
    (tc.KModes(3), CODES, "cluster_centroids_"),
    (tc.KModes(3), abs(CODES).astype(int), "cluster_centers_"),
    (tc.KPrototypes(3, categorical=[1]), abs(CODES).astype(int), "cluster_centroids_ categorical_ gamma_"),
    (tc.KNeighborsClassifier(), X, "X_fit_ y_fit_"),
    (tc.KNeighborsRegressor(), X, "X_fit_ y_fit_"),
]


def as_lists(value):
    """As JSON would give it back."""
    return (
        [as_lists(part) for part in value] if isinstance(value, list | tuple) else np.asarray(value).tolist()
    )


@pytest.mark.parametrize("form", [lambda value: value, as_lists], ids=["arrays", "lists"])
@pytest.mark.parametrize(("model", "rows", "attributes"), CASES, ids=[repr(case[0]) for case in CASES])
def test_a_restored_model_answers_as_the_fitted_one(model, rows, attributes, form):
    fitted, restored = clone(model).fit(rows, Y), clone(model)
    with pytest.raises(NotFittedError):
        restored.predict(rows)
    for name in attributes.split():
        setattr(restored, name, form(getattr(fitted, name)))
    for method in filter(lambda name: hasattr(fitted, name), METHODS):
        arguments = (rows, Y) if method == "score" else (rows,)
        assert np.array_equal(getattr(restored, method)(*arguments), getattr(fitted, method)(*arguments))
    with pytest.raises(ValueError):
        restored.predict(np.ones((2, 3)))


@pytest.mark.parametrize("model", [tc.AgglomerativeClustering(), tc.DivisiveClustering()])
def test_a_restored_tree_can_be_cut(model):
    restored = clone(model)
    restored.linkage_matrix_ = model.fit(X).linkage_matrix_.tolist()
    assert np.array_equal(restored.cut(3), model.cut(3))


def test_centres_set_by_hand_predict(backend):
    model = tc.KMeans(2, backend=backend)
    model.cluster_centers_ = np.array([[0.0], [9]])
    assert model.predict(np.array([[1.0], [8]])).tolist() == [0, 1]
