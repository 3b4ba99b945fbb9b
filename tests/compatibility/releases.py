"""Runs a release's commands with today's program, and lists the names of today's interface.

For a new release, write its folder's inputs/, store.sh and commands.sh, then: releases.py BUILD_FOLDER VERSION
That makes its stored/ and its names.txt, which has only the names that no earlier release promised.
"""

import ast
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]


class Trial:
    """Tercel installed under `scratch`, and a copy of a release's files there."""

    def __init__(self, build: Path, release: Path, scratch: Path) -> None:
        prefix = scratch / "prefix"
        subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
        self.release = release
        self.folder = shutil.copytree(release / "inputs", scratch / "work")
        self.environment = os.environ | {
            "PATH": os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(SOURCE / "tools/python"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "TERCEL_PREFIX": str(prefix),
        }

    def output_of(self, *command: str | Path) -> str:
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True)

    def run_commands(self) -> None:
        shutil.copytree(self.release / "stored", self.folder / "stored", dirs_exist_ok=True)
        self.output_of("bash", self.release / "commands.sh")

    def names(self) -> set[str]:
        """Requires that the commands have run."""
        in_source = {*fields_of_protos(), *finding_codes(), *python_names()}
        return {*self._flags(), *self._built_in(), *self._results(), *in_source}

    def _flags(self) -> Iterator[str]:
        for command in re.findall(r"^  (\w+) ", self.output_of("tercel", "--help"), re.MULTILINE):
            for spellings in re.findall(r"^  (-\S+)", self.output_of("tercel", command, "--help"), re.MULTILINE):
                yield from (f"flag {command} {flag}" for flag in spellings.split(","))

    def _built_in(self) -> Iterator[str]:
        for kind, entries in json.loads(self.output_of("tercel", "list", "--json")).items():
            yield from (f"built-in {kind} {entry['name']}" for entry in entries)

    def _results(self) -> Iterator[str]:
        for path in self.folder.rglob("*"):
            name = path.relative_to(self.folder)
            if name.parts[0] == "stored" or path.name == "manifest.json" or (self.release / "inputs" / name).exists():
                continue
            if path.suffix == ".csv":
                yield from (f"column {name} {column}" for column in next(csv.reader(path.read_text().splitlines())))
            if path.suffix == ".json":
                yield from (f"key {name} {key}" for key in keys_in(json.loads(path.read_text())))


def keys_in(value: Any, parent: str = "") -> Iterator[str]:
    """Each with the key that it is under."""
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item, parent)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield parent + key
            yield from keys_in(item, f"{key}.")


def fields_of_protos() -> Iterator[str]:
    """With their numbers and types, on which stored files and the policies' protocol depend."""
    protos = [
        path
        for folder in ("base", "platforms", "workloads", "models", "sim")
        for path in (SOURCE / folder).rglob("*.proto")
    ]
    described = subprocess.check_output(["protoc", "-I", SOURCE, "--descriptor_set_out=/dev/stdout", *protos])

    def walk(scope: str, messages: Any, enums: Any) -> Iterator[str]:
        for enum in enums:
            yield from (f"value {scope}{enum.name} {value.name}={value.number}" for value in enum.value)
        for message in messages:
            for field in message.field:
                kind = descriptor_pb2.FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
                many = "[]" if field.label == field.LABEL_REPEATED else ""
                yield f"field {scope}{message.name} {field.name}={field.number}:{kind}{many}"
            yield from walk(f"{scope}{message.name}.", message.nested_type, message.enum_type)

    for file in descriptor_pb2.FileDescriptorSet.FromString(described).file:
        # Only programs of one build speak this.
        if file.name != "models/network/flows.proto":
            yield from walk(file.package.removeprefix("tercel").lstrip(".") + ".", file.message_type, file.enum_type)


def finding_codes() -> Iterator[str]:
    """Each code that a script may test, with the number by which stored files know it."""
    sentences = "".join(path.read_text() for path in (SOURCE / "tools").rglob("*.cpp"))
    codes = dict(re.findall(r'case (k\w+):\s*return \{\s*"(\w+)",', sentences))
    enumerators = (SOURCE / "base/finding.h").read_text().split("enum class Code")[1].split("};")[0]
    number = -1
    for name, given in re.findall(r"^ *(k\w+)(?: = (\d+))?,", enumerators, re.MULTILINE):
        number = int(given) if given else number + 1
        yield f"finding code {codes[name]}={number}"


def python_names() -> Iterator[str]:
    """The package's public functions, classes and members, and each parameter. They are read and not imported, since
    some modules need packages that may be missing."""

    def walk(scope: str, body: list[ast.stmt]) -> Iterator[str]:
        for node in body:
            if isinstance(node, ast.AnnAssign) and scope:
                yield scope + ast.unparse(node.target)
            elif isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                yield from walk(f"{scope}{node.name}.", node.body)
            elif isinstance(node, ast.FunctionDef) and (node.name == "__init__" or not node.name.startswith("_")):
                yield scope + node.name
                parameters = (one.arg for one in (*node.args.args, *node.args.kwonlyargs) if one.arg != "self")
                yield from (f"{scope}{node.name}({parameter})" for parameter in parameters)

    for module in ("commands", "environment", "figures", "policy"):
        tree = ast.parse((SOURCE / f"tools/python/tercel/{module}.py").read_text())
        yield from (f"python {module} {name}" for name in walk("", tree.body))


def releases() -> list[Path]:
    """Oldest first."""
    return sorted(HERE.glob("[0-9]*"), key=lambda path: [int(part) for part in path.name.split(".")])


def promised_by(release: Path) -> set[str]:
    """names.txt has a line for each place: its kind, its name, and then all that it has."""
    lines = (line.split("\t") for line in (release / "names.txt").read_text().splitlines())
    return {f"{place} {name}" for place, *names in lines for name in names}


def record(build: Path, release: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(build, release, Path(scratch))
        (trial.folder / "stored").mkdir()
        trial.output_of("bash", release / "store.sh")
        for manifest in shutil.copytree(trial.folder / "stored", release / "stored").rglob("manifest.json"):
            manifest.write_text(manifest.read_text().replace(str(trial.folder), "/moved"))
        trial.run_commands()
        earlier = releases()[: releases().index(release)]
        added = trial.names().difference(*map(promised_by, earlier))
        places: dict[str, list[str]] = {}
        for kind, place, name in sorted(name.split(" ", 2) for name in added):
            places.setdefault(f"{kind} {place}", []).append(name)
    (release / "names.txt").write_text("".join("\t".join([place, *names]) + "\n" for place, names in places.items()))


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), HERE / sys.argv[2])
