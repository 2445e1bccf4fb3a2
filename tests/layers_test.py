"""Fails on any #include that points the wrong way. Usage: layers_test.py TREE..."""

import argparse
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

# A layer includes only itself and those on earlier lines. Patterns name the files at the top.
LAYERS = {
    "src/sptc": [
        "core",
        "mma io",
        "sparse grid",
        "spmv spmm stencil halo spgemm sweeps",
        "product",
        "multigrid",
        "krylov",
        "*",
    ],
    "plugin": [
        "petscsptc.h",
        "petsc",
        "report",
        "vec",
        "aij",
        "dmda stencil team",
        "pc",
        "ksp",
        "ts",
        "*.cpp",
    ],
}
MAY_INCLUDE_MPI = re.compile(r"src/sptc/(halo/cartesian|halo)\.[hc]pp")
PETSC_HEADER = re.compile(r"petsc.*\.h(pp)?")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
NOT_SOURCES = {".txt", ".cmake", ".map", ".md"}


def layer_of(path):
    """The tree, line and name of a file's layer, or None if it is in no known one."""
    for tree, lines in LAYERS.items():
        if not path.is_relative_to(tree):
            continue
        first, *rest = path.relative_to(tree).parts
        for number, line in enumerate(lines):
            for name in line.split():
                is_folder = name.isalpha()
                if is_folder == bool(rest) and Path(first).match(name):
                    return tree, number, name
    return None


def resolve(root, source, delimiter, header):
    """The project's file that an #include names, from the root, or None if it is another's."""
    folders = [source.parent] if delimiter == '"' else []
    for folder in [*folders, Path("src"), Path("plugin")]:
        path = Path(os.path.normpath(folder / header))
        if (root / path).is_file():
            return path
    # The build generates some.
    return Path("src", header) if header.startswith("sptc/") else None


def fault_of(source, header, target):
    """Why `source` may not include `header`, which is the project's `target`; None if it may."""
    in_library = source.is_relative_to("src")
    if target is None:
        if in_library and PETSC_HEADER.fullmatch(header):
            return "the library knows nothing of PETSc"
        is_mpi = Path(header).name == "mpi.h"
        if in_library and is_mpi and not MAY_INCLUDE_MPI.fullmatch(source.as_posix()):
            return "only halo/cartesian.* and halo.* know MPI"
        return None
    own, other = layer_of(source), layer_of(target)
    if other is None:
        return f"{target} is in no known layer"
    if own[0] != other[0]:
        return "the library knows nothing of the plugin" if in_library else None
    if own == other or other[1] < own[1]:
        return None
    return f"{other[2]} does not come before {own[2]}"


def faults(root, tree):
    """A line for each wrong #include under root/tree, and for each file in no known layer."""
    files = sorted(p for p in (root / tree).rglob("*") if p.is_file())
    sources = [p.relative_to(root) for p in files if p.suffix not in NOT_SOURCES]
    found = [] if sources else [f"{tree}: there are no sources"]
    for source in sources:
        if layer_of(source) is None:
            found.append(f"{source}: it is in no known layer")
            continue
        for number, line in enumerate((root / source).read_text("utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                fault = fault_of(source, match[2], resolve(root, source, *match.groups()))
                if fault:
                    found.append(f"{source}:{number}: includes {match[2]}, but {fault}")
    return found


class PlantedIncludes(unittest.TestCase):
    """The check must be able to fail."""

    HEADERS = (
        "src/sptc/core/a.hpp src/sptc/spmm/a.hpp src/sptc/product/a.hpp src/sptc/spmv.hpp "
        "plugin/petscsptc.h plugin/vec/a.hpp plugin/pc/a.hpp"
    )

    def faults_with(self, source, header):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            for name in [*self.HEADERS.split(), source]:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).touch()
            (root / source).write_text(f"// A source.\n#  include {header}\n")
            return faults(root, "src") + faults(root, "plugin")

    def test_includes_of_earlier_layers_pass(self):
        for source, header in [
            ("src/sptc/spmm/rows/b.cpp", "<sptc/core/a.hpp>"),
            ("src/sptc/spmm/rows/b.cpp", "<sptc/spmm/a.hpp>"),
            ("src/sptc/spmv.cpp", "<sptc/spmv.hpp>"),
            ("src/sptc/spmv.cpp", "<sptc/version.h>"),
            ("src/sptc/halo/cartesian.hpp", "<mpi.h>"),
            ("src/sptc/halo.hpp", "<mpi.h>"),
            ("plugin/petscsptc.h", "<sptc/version.h>"),
            ("plugin/petsc/b.cpp", '"petscsptc.h"'),
            ("plugin/petsc/b.cpp", "<petsc/private/matimpl.h>"),
            ("plugin/pc/b.cpp", '"vec/a.hpp"'),
            ("plugin/vec/b.cpp", "<sptc/product/a.hpp>"),
            ("plugin/register.cpp", '"pc/a.hpp"'),
        ]:
            with self.subTest(source=source, header=header):
                self.assertEqual(self.faults_with(source, header), [])

    def test_each_wrong_include_is_named(self):
        for source, header, fault in [
            ("src/sptc/core/b.hpp", "<sptc/product/a.hpp>", "product does not come before core"),
            ("src/sptc/core/b.hpp", '"../product/a.hpp"', "product does not come before core"),
            ("src/sptc/spmv/b.cpp", "<sptc/spmm/a.hpp>", "spmm does not come before spmv"),
            ("src/sptc/krylov/b.cpp", "<sptc/spmv.hpp>", "does not come before krylov"),
            ("src/sptc/spmv.cpp", "<sptc/misc/a.hpp>", "no known layer"),
            ("src/sptc/spmv.cpp", "<petscmat.h>", "nothing of PETSc"),
            ("src/sptc/spmv.cpp", "<petsc/private/matimpl.h>", "nothing of PETSc"),
            ("src/sptc/spmv.cpp", '"vec/a.hpp"', "nothing of the plugin"),
            ("src/sptc/halo/routes.cpp", "<mpi.h>", "know MPI"),
            ("plugin/vec/b.cpp", '"pc/a.hpp"', "pc does not come before vec"),
            ("plugin/petscsptc.h", '"vec/a.hpp"', "vec does not come before petscsptc.h"),
        ]:
            with self.subTest(source=source, header=header):
                (line,) = self.faults_with(source, header)
                self.assertTrue(line.startswith(f"{source}:2: "), line)
                self.assertIn(fault, line)

    def test_a_file_in_no_known_layer_fails(self):
        for source in ["src/sptc/misc/b.cpp", "src/b.cpp", "plugin/misc/b.cpp", "plugin/b.hpp"]:
            found = self.faults_with(source, "<vector>")
            self.assertEqual(found, [f"{source}: it is in no known layer"])

    def test_a_missing_tree_fails(self):
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(faults(Path(folder), "src"), ["src: there are no sources"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", choices=["src", "plugin"])
    root = Path(__file__).resolve().parents[1]
    found = [line for tree in parser.parse_args().trees for line in faults(root, tree)]
    for line in found:
        print(line)
    planted = unittest.main(argv=sys.argv[:1], exit=False).result
    return 0 if planted.wasSuccessful() and not found else 1


if __name__ == "__main__":
    sys.exit(main())
