"""Segment made-up customers, write the report, and put next month's customers in the same segments."""

from pathlib import Path
from tempfile import TemporaryDirectory

from twinclust import Segmenter
from twinclust.tables.samples import sample_customers

segmenter = Segmenter().fit(sample_customers())
print(segmenter.summary_[["name", "rows", "Age", "Income"]].to_string())
print("verdict:", segmenter.verdict_.kind)

with TemporaryDirectory() as folder:
    segmenter.report(Path(folder, "report.html"))
    segmenter.save(Path(folder, "model.json"))
    next_month = Segmenter.load(Path(folder, "model.json")).assign(sample_customers(300, seed=1))
print(next_month.shares.round(2).to_string())
