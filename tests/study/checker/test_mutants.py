"""The checker catches each mutant of the reference, and names the rule that it broke and no other."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

from tests.study.checker.mutants import MUTANTS
from twinclust import reference
from twinclust.study.checker import CONVENTION, WRONG, examine, examining

NAME = r"[A-Za-z_][\w.]*"


@cache
def sources(entry):
    """The entry point's module, then each reference module that those before it import."""
    names, found = [getattr(reference, entry).__module__.rpartition(".")[2]], {}
    for name in names:
        text = (Path(reference.__file__).parent / f"{name}.py").read_text(encoding="utf-8")
        tree = ast.parse(re.sub(r'(?s)""".*?"""', '""', text))
        found[name] = ast.unparse(tree).replace("twinclust.reference.", "mutant_")
        names += [each for each in re.findall(r"from mutant_(\w+)", found[name]) if each not in names]
    return found


def as_regex(pattern):
    """`$x` matches any name the first time, and the same name after that."""
    seen = set()

    def wildcard(found):
        is_new = found[1] not in seen
        seen.add(found[1])
        return rf"(?<![\w.])(?P<{found[1]}>{NAME})" if is_new else f"(?P={found[1]})"

    return re.sub(r"\\\$(\w+)", wildcard, re.escape(pattern))


def mutated(entry, old, new):
    """The modules with the first match replaced, or None if the reference no longer has such code."""
    if old.startswith("ENTRY "):
        regex, template = rf"(def {entry}\(.*:\n)", rf"\1    {old.removeprefix('ENTRY ')} = {new}\n"
    else:
        regex, template = as_regex(old), re.sub(r"\$(\w+)", r"\\g<\1>", new)
    for name, source in sources(entry).items():
        if re.search(regex, source):
            return sources(entry) | {name: re.sub(regex, template, source, count=1)}
    return None


@pytest.mark.parametrize("entry", MUTANTS)
def test_at_least_ten_mutants_of_each_family_still_apply(entry):
    assert sum(mutated(entry, old, new) is not None for _, old, new in MUTANTS[entry]) >= 10


@pytest.mark.parametrize(
    ("entry", "rule", "old", "new"),
    [
        pytest.param(entry, *row, id=f"{entry}-{i}-{row[0]}")
        for entry in MUTANTS
        for i, row in enumerate(MUTANTS[entry])
    ],
)
def test_a_mutant_is_caught_by_its_own_rule(entry, rule, old, new, tmp_path, monkeypatch):
    monkeypatch.setattr(examining, "shrunk", lambda trial, attempt: trial)  # it only takes time
    if (modules := mutated(entry, old, new)) is None:
        pytest.skip("the reference no longer has this code")
    for name, source in modules.items():
        (tmp_path / f"mutant_{name}.py").write_text(source, encoding="utf-8")
    report = examine(entry, f"{tmp_path}/mutant_{next(iter(modules))}.py:{entry}")
    named = {each.rule: each.status for each in report.findings if each.status in (CONVENTION, WRONG)}
    assert named.get(rule.lstrip("~")) in ([CONVENTION, WRONG] if rule.startswith("~") else [WRONG]), named
    assert "NameError" not in str(report)
    assert rule == "basics" or set(named) <= {rule.lstrip("~"), *["near ties"] * (rule == "precision")}, named
