"""The problem of tests/outside/solve.c, through petsc4py."""

import sys

import petsc4py


def main():
    petsc4py.init(sys.argv)
    from petsc4py import PETSc

    n = 12
    matrix = PETSc.Mat().create()
    matrix.setSizes([n, n])
    matrix.setFromOptions()
    matrix.setUp()
    for i in range(*matrix.getOwnershipRange()):
        for j in range(max(i - 1, 0), min(i + 2, n)):
            matrix[i, j] = 2 if i == j else -1
    matrix.assemble()
    x, b = matrix.createVecs()
    x.set(1)
    matrix.mult(x, b)
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setFromOptions()
    solver.solve(b, x)
    PETSc.Sys.Print(f"the sum is {x.sum().real:.2f}")


if __name__ == "__main__":
    main()
