#!/usr/bin/env python3
"""Compiles the tests and tutorials that ship with PETSc, and lists their cases for run.py."""

import argparse
import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PARTS = ["mat", "ksp/ksp", "ksp/pc", "snes", "ts"]
LOOP = re.compile(r"\{\{(.*?)\}[a-z ]*\}")


class Petsc:
    def __init__(self, examples):
        self.examples = examples
        self.compiler = os.environ.get("CC") or self.ask("--variable=ccompiler")
        self.flags = shlex.split(self.ask("--cflags", "--libs"))
        self.flags += ["-lm", "-Wl,-rpath," + self.ask("--variable=libdir")]
        headers = [Path(flag[2:], "petscconf.h") for flag in self.flags if flag.startswith("-I")]
        text = next(header for header in headers if header.exists()).read_text()
        self.defined = set(re.findall(r"#define (\w+)", text))
        sys.path.insert(0, str(examples / "config"))
        self.parser = importlib.import_module("testparse")

    @staticmethod
    def ask(*questions):
        return subprocess.check_output(["pkg-config", *questions, "PETSc"], text=True).strip()

    def has(self, feature):
        if feature.startswith("!"):
            return not self.has(feature[1:])
        macros = {
            "double": "PETSC_USE_REAL_DOUBLE",
            "single": "PETSC_USE_REAL_SINGLE",
            "complex": "PETSC_USE_COMPLEX",
        }
        named = re.fullmatch(r"defined\((\w+)\)", feature)
        macro = named[1] if named else macros.get(feature, "PETSC_HAVE_" + feature.upper())
        return macro in self.defined

    def can_run(self, test):
        return "TODO" not in test and all(map(self.has, test.get("requires", "").split()))


def first_of_each_loop(text):
    return LOOP.sub(lambda loop: loop[1].split()[0], str(text))


def with_subtests(name, test):
    """Yields each test that can be run, with what it inherits."""
    if not test.get("subtests"):
        yield name, test
    for part in test.get("subtests", []):
        merged = {**test, **test[part]}
        for key in ("args", "requires"):
            merged[key] = f"{test.get(key, '')} {test[part].get(key, '')}"
        yield f"{name}_{part}", merged


def cases_of(petsc, source, tests, most_ranks):
    for set_name, test_set in tests.items():
        for name, test in with_subtests(set_name, test_set):
            ranks = int(first_of_each_loop(test.get("nsize", 1)))
            if not petsc.can_run(test) or "command" in test or ranks > most_ranks:
                continue
            text = first_of_each_loop(test.get("args", ""))
            text = re.sub(r"\$\{w?PETSC_DIR\}/share/petsc/datafiles", "DATA", text)
            yield {
                "name": f"{source.parent.relative_to(petsc.examples / 'src')}/{name[3:]}",
                "ranks": ranks,
                "arguments": shlex.split(text),
                "files": test.get("localrunfiles", "").split(),
            }


def prepare(petsc, source, tests, settings):
    """Returns the cases of one program; none if it does not compile."""
    # The parser puts the build's keys beside the tests.
    build = {key: value for key, value in tests.items() if isinstance(value, str)}
    tests = {name: test for name, test in tests.items() if name.startswith("run")}
    cases = list(cases_of(petsc, source, tests, settings.ranks)) if petsc.can_run(build) else []
    if not cases:
        return []
    home = "-".join(source.relative_to(petsc.examples / "src").with_suffix("").parts)
    folder = settings.folder / home
    folder.mkdir(parents=True, exist_ok=True)
    more = [source.parent / name for name in build.get("depends", "").split() if name[-2:] == ".c"]
    command = [petsc.compiler, "-w", source, *more, "-o", folder / "program", *petsc.flags]
    if subprocess.run(command, capture_output=True, check=False).returncode != 0:
        shutil.rmtree(folder)
        return []
    # Cases far apart in the file tend to differ most.
    cases = cases[:: -(-len(cases) // settings.cases)]
    for case in cases:
        case["home"] = home
        for name in case.pop("files"):
            if (source.parent / name).is_file():
                shutil.copy(source.parent / name, folder)
    return cases


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="pkg-config finds the PETSc.")
    parser.add_argument("examples", type=Path, help="PETSc's source, or its share/petsc/examples")
    parser.add_argument("folder", type=Path, help="gets the programs and cases.json")
    parser.add_argument("--only", default="", help="a regular expression for the sources' paths")
    parser.add_argument("--cases", type=int, default=6, help="at most so many of each program")
    parser.add_argument("--ranks", type=int, default=4, help="leave out cases that need more")
    settings = parser.parse_args()
    settings.folder = settings.folder.resolve()
    petsc = Petsc(settings.examples.resolve())
    sources = [
        source
        for part in PARTS
        for kind in ("tests", "tutorials")
        for source in sorted((petsc.examples / "src" / part / kind).glob("*.c"))
        if re.search(settings.only, str(source))
    ]
    # PETSc's parser changes the working folder, so it stays out of the threads.
    tests = [petsc.parser.parseTestFile(str(each), 0).get(each.name, {}) for each in sources]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        lists = pool.map(lambda pair: prepare(petsc, *pair, settings), zip(sources, tests))
        cases = [case for each in lists for case in each]
    if not cases:
        sys.exit(f"{settings.examples} has no case that this PETSc can run")
    for data in (petsc.examples / "share/petsc/datafiles", petsc.examples.parent / "datafiles"):
        if data.is_dir():
            shutil.copytree(data, settings.folder / "datafiles", dirs_exist_ok=True)
    (settings.folder / "cases.json").write_text(json.dumps(cases, indent=1))
    print(f"{len(cases)} cases of {len({case['home'] for case in cases})} programs")


if __name__ == "__main__":
    main()
