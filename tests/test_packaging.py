"""What the package declares is what its source has."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import narravid

ROOT = Path(__file__).parent.parent
IMPORT = re.compile(
    r"^ *(?:import (\w+)[\w.]*(?: as \w+)?(?:$|  #)|from (\w+)[\w.]* import )", re.M
)


def names_of(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements}


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [own for name, own in project["optional-dependencies"].items() if name != "dev"]
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py"))
    modules = set(map("".join, IMPORT.findall(source))) - sys.stdlib_module_names - {"narravid"}
    providers = packages_distributions()
    imported = names_of(providers.get(module, [module])[0] for module in modules)
    assert names_of(project["dependencies"]).union(*map(names_of, extras)) == {
        *imported,
        "sentencepiece",
    }


def test_type_checkers_see_the_names_that_load():
    tree = ast.parse(Path(narravid.__file__).read_text(encoding="utf-8"))
    for_checkers = next(node for node in tree.body if isinstance(node, ast.If))
    homes = {
        name.name: line.module.removeprefix("narravid.")
        for line in for_checkers.body
        for name in line.names
    }
    assert homes == narravid._HOMES
    assert homes.keys() == set(narravid.__all__)
