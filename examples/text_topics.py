"""Topics in text: TF-IDF makes each support ticket a sparse row, and a cluster's centre names its topic."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

from twinclust import KMeans, silhouette_score

SUBJECTS = [
    "invoice charge refund card payment receipt billed twice subscription price discount tax",
    "password login locked account reset email code username access expired link security",
    "parcel delivery courier tracking late address warehouse missing depot doorstep box dispatch",
    "screen battery cracked charger overheats warranty repair speaker cable button faulty replacement",
    "app crashes update install version freezes settings sync slow error download restart",
]
SMALL_TALK = "hello please help thanks today again still problem week order team urgent sorry regards waiting"
rng = np.random.default_rng(0)


def ticket(subject: int) -> str:
    """A few words on its subject, one on any subject, some small talk and a reference number."""
    words = [*rng.choice(SUBJECTS[subject].split(), 5), rng.choice(rng.choice(SUBJECTS).split())]
    words += [*rng.choice(SMALL_TALK.split(), 8), f"ref{rng.integers(10_000)}"]
    return " ".join(rng.permutation(words))


subjects = rng.integers(len(SUBJECTS), size=2000)
vectoriser = TfidfVectorizer()
X = vectoriser.fit_transform(map(ticket, subjects))
print(f"{X.shape[0]:,} tickets, {X.shape[1]:,} words; {X.nnz / np.prod(X.shape):.1%} of the cells are not 0")

models = [KMeans(k, metric="cosine", random_state=0).fit(X) for k in range(2, 9)]
model = max(models, key=lambda model: silhouette_score(X, model.labels_, metric="cosine"))
agreement = adjusted_rand_score(subjects, model.labels_)
print(
    f"the silhouette picks {model.n_clusters} topics; adjusted Rand index with the subjects: {agreement:.2f}"
)

vocabulary = vectoriser.get_feature_names_out()
for topic, centre in enumerate(model.cluster_centers_):
    heaviest = vocabulary[np.argsort(-centre)[:5]]
    print(f"topic {topic}, {np.sum(model.labels_ == topic)} tickets: {', '.join(heaviest)}")

new = "My card was billed twice, so please send a refund"
print(f"{new!r} goes to topic {model.predict(vectoriser.transform([new]))[0]}")
