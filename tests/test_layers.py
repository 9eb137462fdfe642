"""No part of the package reaches into another's private modules or state."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import sklearn_bayes_hd

ROOT = Path(sklearn_bayes_hd.__file__).parent
PARTS = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))
OF_PYTHON = {"_asdict", "_fields", "_getframe", "_make", "_replace"}
# What a part keeps on every estimator, or calls on an instance of its own class.
OWNED = {
    "_input": {"_categories_", "_column_labels_", "_selections_"},
    "ensemble": {"_sealed", "_categories_"},
    "bias_correction": {"_fit_checked", "_remember"},
}


def nodes_of(part):
    for path in (ROOT / part).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            yield path, node


def is_own(node):
    """Tell whether an attribute is one that a class has, if only by inheritance."""
    return ast.unparse(node.value) in ("self", "cls", "super()")


@pytest.mark.parametrize("part", PARTS)
def test_imports_stop_at_the_surface_of_another_part(part):
    for path, node in nodes_of(part):
        if isinstance(node, ast.ImportFrom) and node.level:
            package = ".".join(path.relative_to(ROOT.parent).parent.parts)
            target = resolve_name("." * node.level + (node.module or ""), package)
            _, *names = target.split(".")
            assert len(names) <= 1 or names[0] == part, f"{path} imports {target}"


@pytest.mark.parametrize("part", PARTS)
def test_private_attributes_are_those_of_the_parts_own_classes(part):
    known, used = OF_PYTHON | OWNED.get(part, set()), []
    for path, node in nodes_of(part):
        if isinstance(node, ast.FunctionDef):
            known.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            known.add(node.id)
        elif isinstance(node, ast.Attribute) and node.attr[0] == "_" != node.attr[1]:
            if is_own(node):
                known.add(node.attr)
            else:
                used.append((path.name, node.attr))
    assert [use for use in used if use[1] not in known] == []
