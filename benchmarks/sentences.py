"""Sentence embeddings with known topics: the first lines of docstrings, each module being a topic.

Needs `onnxruntime`, `tokenizers<0.23` and `huggingface_hub`, which fetches the model.
"""

from importlib import import_module
from inspect import getdoc

import numpy as np

from benchmarks.labelled_tables import FRESH, HALVES, Labelled

MODEL = "Xenova/all-MiniLM-L6-v2"
PER_TOPIC = 80
TOPICS = (  # for each half, and for the fresh part
    ("scipy.stats", "scipy.linalg", "scipy.signal", "matplotlib.pyplot", "os"),
    ("scipy.special", "scipy.ndimage", "sklearn.metrics", "numpy.strings", "asyncio"),
    ("scipy.optimize", "sklearn.datasets", "numpy.ma", "inspect", "scipy.sparse"),
)


def summaries(topic: str) -> list[str]:
    """The first line of prose in each public docstring of a module."""
    members = (member for name, member in vars(import_module(topic)).items() if not name.startswith("_"))
    texts = (getdoc(member) or "" for member in members if callable(member))
    prose = ([line for line in text.splitlines() if line[:1].isupper() and " " in line] for text in texts)
    return list(dict.fromkeys(lines[0] for lines in prose if lines))[:PER_TOPIC]


def embedded(sentences: list[str]) -> np.ndarray:
    """The mean of each sentence's token vectors."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    model, vectors = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx")), []
    for sentence in sentences:
        ids = np.array([tokenizer.encode(sentence).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(model.run(None, feed)[0][0].mean(axis=0))
    return np.array(vectors, float) / np.linalg.norm(vectors, axis=1, keepdims=True)


def sentences(half: str) -> dict[str, Labelled]:
    """The first three, four and five topics of a half."""
    topics = [summaries(topic) for topic in TOPICS[(*HALVES, FRESH).index(half)]]
    X = embedded([sentence for topic in topics for sentence in topic])
    y = np.repeat(np.arange(len(topics)), [len(topic) for topic in topics])
    return {f"{k} topics": (X[y < k], y[y < k]) for k in (3, 4, 5)}
