"""Imports point down the layout, and the pure packages stay pure."""

import ast
from pathlib import Path

import pytest

import floorwatch

ROOT = Path(floorwatch.__file__).parent
# From the top. A name that is not listed, such as `errors`, lies under all of these.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"demo", "demo_flat", "doctor", "wipe", "backup", "library", "report"},
    {"process"},
    {"app"},
    {"listeners"},
    {"web", "desk"},
    {"outputs"},
    {"teach", "replay"},
    {"config"},
    {"contact_config"},
    {"store", "audio"},
    {"home"},
    {"detect", "fusion"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
IMPURE = {"time", "threading", "socket", "sqlite3", "os", "subprocess", "pathlib", "logging", "paho"}


def imports():
    """The top name of each file, with each module that it imports, wherever in the file."""
    for path in sorted(set(ROOT.rglob("*.py")) - {ROOT / "__init__.py"}):  # which offers the library's functions
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
            for name in names:
                module = f"{node.module}.{name}" if isinstance(node, ast.ImportFrom) else name
                yield path.relative_to(ROOT).parts[0].removesuffix(".py"), module.split(".")


@pytest.fixture(scope="module")
def edges():
    return {(source, module[1]) for source, module in imports() if module[0] == "floorwatch" and module[1:]}


def test_no_import_points_up(edges):
    assert not {(a, b) for a, b in edges if DEPTH.get(a, len(LAYERS)) > DEPTH.get(b, len(LAYERS))}


def test_no_two_packages_import_each_other(edges):
    assert not {(a, b) for a, b in edges if a < b and (b, a) in edges}


def test_the_box_never_imports_training():
    assert not [source for source, module in imports() if module[0] == "floorwatch_training"]


def test_the_home_has_no_clock_thread_or_io():
    assert not {module[0] for source, module in imports() if source == "home"} & IMPURE
