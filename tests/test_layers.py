"""Imports point down the table in docs/layers.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "lib" / "seaclutter"
TABLE = re.search(r"\| Layer .*?\n\n", (ROOT / "docs/layers.md").read_text("utf-8"), re.S)[0]
ROWS = [re.findall(r"`(\w+)`", line.split("|")[2]) for line in TABLE.strip().splitlines()[2:]]
DEPTH = {name: depth for depth, names in enumerate(ROWS) for name in names}


def imports():
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                yield from ((parts[0], name.split(".")[0]) for name in names)


def test_the_table_lists_every_module():
    assert set(DEPTH) == {path.stem for path in PACKAGE.glob("[a-z]*") if path.suffix != ".typed"}


def test_imports_point_down():
    found = {pair for pair in imports() if pair[0] != "__main__"}
    assert {(user, used) for user, used in found if DEPTH[used] < DEPTH[user]} == set()
    laws = {"pareto", "mixture", "stable"}
    assert {pair for pair in found if set(pair) <= laws} == set()
