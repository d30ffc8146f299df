"""Imports point down the table in docs/layers.md, and `lib` stands alone."""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ROOTS = ("lib", "notebooks/support", "toolkit")
TABLE = re.search(r"\| Layer .*?\n\n", (ROOT / "docs/layers.md").read_text("utf-8"), re.S)[0]
ROWS = [re.findall(r"`(\w+)`", line.split("|")[2]) for line in TABLE.strip().splitlines()[2:]]
DEPTH = {name: depth for depth, names in enumerate(ROWS) for name in names}


def modules(root):
    """Each source file of a root, by the parts of its name within the package."""
    package = ROOT / root / "seaclutter"
    return {path.relative_to(package).with_suffix("").parts: path for path in package.rglob("*.py")}


def parts(root):
    return {name[0] for name in modules(root)} - {"__init__", "__main__"}


def imports(root):
    """Yield the importing part, the full name imported, and whether that waits for a call."""
    for name, path in modules(root).items():
        tree = ast.parse(path.read_bytes())
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        lazy = {node for function in functions for node in ast.walk(function)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                start = []
            elif isinstance(node, ast.ImportFrom):
                start = ["seaclutter", *name][: -node.level]
                start += node.module.split(".") if node.module else []
            else:
                continue
            for alias in node.names:
                yield name[0], [*start, *alias.name.split(".")], node in lazy


def crossings(root):
    """The same for imports of another part of the package, with that part as the name."""
    return {
        (user, "".join(name[1:2]), lazy)
        for user, name, lazy in imports(root)
        if name[0] == "seaclutter" and name[1:2] != [user] and user != "__main__"
    }


def test_the_page_names_every_part_and_no_part_is_in_two_roots():
    assert set(DEPTH) == parts("toolkit")
    everything = [part for root in ROOTS for part in parts(root)]
    assert len(everything) == len(set(everything))
    named = re.findall(r"`(\w+)[`/.]", (ROOT / "docs/layers.md").read_text("utf-8"))
    assert set(everything) - set(named) == set()


def test_lib_imports_only_itself_numpy_scipy_and_its_loader():
    assert {used for _, used, _ in crossings("lib")} <= parts("lib")
    packages = {name[0] for _, name, _ in imports("lib")} - sys.stdlib_module_names
    assert packages == {"seaclutter", "numpy", "scipy", "lazy_loader"}


def test_the_laws_know_nothing_of_each_other():
    laws = {"pareto", "mixture", "stable"}
    assert [(user, used) for user, used, _ in crossings("lib") if {user, used} <= laws] == []


def test_all_of_lib_loads_without_the_other_roots():
    code = """
import importlib, pathlib, sys
others = [pathlib.Path(root).resolve() for root in sys.argv[1:3]]
sys.path = [place for place in sys.path if pathlib.Path(place).resolve() not in others]
for name in sys.argv[3:]:
    importlib.import_module(name)
assert not importlib.util.find_spec("seaclutter.fitting")
assert not importlib.util.find_spec("seaclutter.compendium")
"""
    names = [".".join(["seaclutter", *name]).removesuffix(".__init__") for name in modules("lib")]
    command = [sys.executable, "-c", code, ROOT / "notebooks/support", ROOT / "toolkit", *names]
    done = subprocess.run(command, cwd=ROOT / "lib", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_notebooks_support_needs_the_tool_kit_only_to_read_and_inspect_a_file():
    own = parts("lib") | parts("notebooks/support")
    found = {(used, lazy) for _, used, lazy in crossings("notebooks/support") if used not in own}
    assert found == {("reading", True), ("fitting", True)}


def test_the_tool_kit_imports_down_its_table():
    found = {(user, used) for user, used, _ in crossings("toolkit") if used not in parts("lib")}
    assert ("cli", "reading") in found
    assert {user for user, used in found if used == "compendium"} == {"cli"}
    within = {(user, used) for user, used in found if used not in parts("notebooks/support")}
    assert {(user, used) for user, used in within if DEPTH[used] <= DEPTH[user]} == set()


def test_a_search_for_notebooks_finds_nothing_in_their_support():
    assert list((ROOT / "notebooks/support").rglob("*.ipynb")) == []
