import ast
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twinclust
from twinclust import Segmenter
from twinclust.tables import read_table
from twinclust.tables.privacy import Gate, Note
from twinclust.tables.samples import sample_customers


def test_a_note_is_whole_on_the_terminal_and_keeps_only_counts_and_column_names_on_a_page():
    note = Note("{!r} has {:cell} such as {}[: {!r}], in {:row}.", "Age", 1200, "Ann", "Bo", 1)
    assert note == "'Age' has 1,200 cells such as Ann: 'Bo', in 1 row."
    gate = Gate(["Age"], pd.DataFrame())
    shown = gate.notes([pickle.loads(pickle.dumps(note)), "A plain string about Ann."])
    assert shown == ["'Age' has 1,200 cells such as …, in 1 row."]


def test_every_note_in_the_source_has_a_literal_template():
    templates = [
        (path.name, node.args[0])
        for path in Path(twinclust.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Note"
    ]
    assert len(templates) > 3
    assert [(name, each.lineno) for name, each in templates if not isinstance(each, ast.Constant)] == []


@pytest.mark.parametrize("seed", range(8))
def test_no_rare_text_reaches_a_page_or_a_model(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = sample_customers(150, seed).astype(str)
    table["Name"] = [f"Zoë Secret{i}" for i in range(150)]
    table["Notes"], table["Churned"] = "none", rng.choice(["yes", "no"], 150)
    table["Age band"] = rng.choice(["18 - 29", "30 - 44", "45 - 60"], 150)
    table.loc[:3, "Age band"] = "61 - 97"
    for place, name in enumerate(table.columns[1:-1]):
        table.loc[rng.choice(150, rng.integers(1, 5), replace=False), name] = f"Secret é{place}"
    text = f"Prepared for Secret Sam\n\n{table.to_csv(index=False)}\nAsk Secret Sue\n"
    (tmp_path / "in.csv").write_bytes(text.encode("cp1252"))
    options = [
        {},
        {"ignore": ["Name"]},
        {"use": ["Region", "Channel", "Income"]},
        {"use": ["Age band", "Age"]},
    ]
    fitted = Segmenter(3, **options[seed % 4]).fit(read_table(tmp_path / "in.csv"))
    assert "Secret" in " ".join(fitted.notes_)
    for shared in (fitted.report(), fitted.to_json()):
        assert "secret" not in shared.casefold() and "61 - 97" not in shared
    assert "Online" in fitted.report()
