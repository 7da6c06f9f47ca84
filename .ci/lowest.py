"""Prints each dependency of pyproject.toml at the lowest version that it declares, as constraints for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in group:
        name, _, lowest = requirement.partition(">=")
        if lowest:
            print(f"{name.partition('[')[0]}=={lowest}")
