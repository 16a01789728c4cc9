"""What is checked from Python: python_test.py PTXDMA"""

import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
COMMAND = sys.argv.pop(1)
SPECS = [*ROOT.glob("specs/*.json"), *ROOT.glob("docs/examples/*/*.json")]


def load(name: str, folder: Path | None = None) -> Any:
    if folder:
        sys.path.append(str(folder))
    return importlib.import_module(name)


class Schema(unittest.TestCase):
    @unittest.skipUnless(importlib.util.find_spec("jsonschema"), "needs jsonschema")
    def test_a_validator_takes_the_ready_specs_and_no_broken_one(self) -> None:
        schema = json.loads((ROOT / "docs/spec.schema.json").read_text())
        validator = load("jsonschema").Draft7Validator
        validator.check_schema(schema)
        for path in [*SPECS, *ROOT.glob("specs/feeds/*.json")]:
            with self.subTest(path.name):
                spec = json.loads(path.read_text())
                validator(schema).validate(spec)
                spec["transfers"][-1]["shape"].append(True)
                self.assertFalse(validator(schema).is_valid(spec))


class Picture(unittest.TestCase):
    def test_every_ready_spec_gives_well_formed_svg(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for path in SPECS:
                with self.subTest(path.name):
                    picture = f"{folder}/{path.stem}.svg"
                    subprocess.check_output(
                        [COMMAND, "explain", path, "--svg", picture]
                    )
                    root = ElementTree.parse(picture).getroot()
                    self.assertEqual(root.tag, "{http://www.w3.org/2000/svg}svg")


class CupyExample(unittest.TestCase):
    def test_the_grid_follows_the_manual(self) -> None:
        example = load("cupy_torch", ROOT / "docs/examples")
        sizes = {"n": 5, "if": -2}
        self.assertEqual(example.evaluate("-3 * if * n - n + 7", sizes), 32)
        self.assertEqual(example.evaluate(-4, sizes), -4)
        axes = [{"extent": "n + 4", "tile": 4}, {"extent": 3, "tile": 1}]
        shares = [
            {"axes": axes, "tiles_per_block": 2},
            {"axes": [{"extent": "if", "tile": 1}], "tiles_per_block": 1},
        ]
        self.assertEqual(example.grid_blocks({"grid_shares": shares}, sizes), 5)
        self.assertEqual(example.grid_blocks({"grid_shares": shares[1:]}, sizes), 1)


unittest.main()
