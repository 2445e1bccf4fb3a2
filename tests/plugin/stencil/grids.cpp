#include "plugin/stencil/grids.hpp"

#include <cmath>

namespace test {
namespace {

DMDALocalInfo info_of(DM da) {
  DMDALocalInfo info;
  OK(DMDAGetLocalInfo(da, &info));
  return info;
}

template <class Body>
void for_own_rows(const DMDALocalInfo& info, const Body& body) {
  for (PetscInt k = info.zs; k < info.zs + info.zm; ++k) {
    for (PetscInt j = info.ys; j < info.ys + info.ym; ++j) {
      for (PetscInt i = info.xs; i < info.xs + info.xm; ++i) {
        for (PetscInt c = 0; c < info.dof; ++c) body(MatStencil{k, j, i, c});
      }
    }
  }
}

std::vector<MatStencil> offsets_of(PetscInt dimensions, PetscInt radius, bool star) {
  const auto reach = [&](int d) { return d < dimensions ? radius : 0; };
  std::vector<MatStencil> offsets;
  for (PetscInt k = -reach(2); k <= reach(2); ++k) {
    for (PetscInt j = -reach(1); j <= reach(1); ++j) {
      for (PetscInt i = -radius; i <= radius; ++i) {
        if (!star || (i * j == 0 && j * k == 0 && k * i == 0)) offsets.push_back({k, j, i, 0});
      }
    }
  }
  return offsets;
}

/// -1 if it is off the grid.
PetscInt landed(PetscInt i, PetscInt points, DMBoundaryType side) {
  if (side == periodic) return (i + 9 * points) % points;
  while (side == mirror && (i < 0 || i >= points)) i = i < 0 ? -i : 2 * (points - 1) - i;
  return i >= 0 && i < points ? i : -1;
}

double entry_of(const DMDALocalInfo& info, Medium medium, const MatStencil& row,
                const MatStencil& offset) {
  const auto edge = [](PetscInt i, PetscInt points) {
    return points > 1 && (i == 0 || i == points - 1);
  };
  const bool diagonal = offset.i == 0 && offset.j == 0 && offset.k == 0 && offset.c == row.c;
  const double noise =
      std::sin(1.0 + row.i + 17 * row.j + 301 * row.k + 3 * offset.i + 5 * offset.j);
  const double usual =
      diagonal
          ? 8
          : -1 / (6.0 * info.dof + offset.i + 0.5 * offset.j + offset.k / 3.0 + offset.c - row.c);
  if (medium == Medium::constant) return usual;
  if (medium == Medium::scaled) {
    const double speed = 1 + 0.2 * std::sin(row.i + 17 * row.j + 301 * row.k + row.c);
    return usual * speed + (diagonal ? 0.1 * noise : 0);
  }
  if (edge(row.i, info.mx) || edge(row.j, info.my) || edge(row.k, info.mz)) return diagonal ? 7 : 0;
  if (medium == Medium::inclusion && row.i > info.mx / 2 && row.j <= info.my / 3) return 3 * usual;
  if (medium == Medium::rough || (medium == Medium::reaction && diagonal))
    return usual * (1 + 0.2 * noise);
  return usual;
}

}  // namespace

OwnedDM make_da(const Shape& shape) {
  const int dimensions = static_cast<int>(shape.points.size());
  std::array<int, 3> parts{};
  MPI_Dims_create(ranks(), dimensions, parts.data());
  Index points{1, 1, 1};
  std::array sides{none, none, none};
  std::array<std::vector<PetscInt>, 3> extents;
  for (int d = 0; d < 3; ++d) {
    parts[d] = std::max(parts[d], 1);
    if (d < dimensions) std::tie(points[d], sides[d]) = std::pair(shape.points[d], shape.sides[d]);
    PetscInt left = points[d];
    for (int p = parts[d]; p > 0; left -= extents[d].back(), --p) {
      const bool thin = shape.uneven && p > 1 && p == parts[d];
      extents[d].push_back(thin ? std::max<PetscInt>(shape.width, 1) + (sides[d] == mirror ? 1 : 0)
                                : left / p);
    }
  }
  OwnedDM da;
  OK(DMDACreate(PETSC_COMM_WORLD, da.out()));
  OK(DMSetDimension(da, dimensions));
  OK(DMDASetSizes(da, points[0], points[1], points[2]));
  OK(DMDASetNumProcs(da, parts[0], parts[1], parts[2]));
  OK(DMDASetBoundaryType(da, sides[0], sides[1], sides[2]));
  OK(DMDASetDof(da, shape.fields));
  OK(DMDASetStencilType(da, shape.type));
  OK(DMDASetStencilWidth(da, shape.width));
  OK(DMDASetOwnershipRanges(da, extents[0].data(), extents[1].data(), extents[2].data()));
  OK(DMSetUp(da));
  return da;
}

std::vector<Shape> usual_shapes() {
  return {
    {{67}, {none}, 1, 2}, {{41}, {periodic}, 2, 3}, {{40}, {mirror}, 1, 2},
        {{29, 18}, {none, ghosted}}, {{21, 23}, {periodic, mirror}, 1, 2},
        {{17, 9}, {mirror, mirror}, 2},
        {{22, 15}, {periodic, periodic}, 1, 2, DMDA_STENCIL_BOX, false},
        {{13, 8, 11}, {none, none, none}, 1, 1, DMDA_STENCIL_STAR, false},
#if PETSC_VERSION_GE(3, 20, 4)
        {{7, 6, 8}, {mirror, periodic, mirror}},
#endif
    {
      {9, 7, 6}, {ghosted, periodic, none}, 2, 1, DMDA_STENCIL_BOX
    }
  };
}

std::string describe(const Shape& shape) {
  std::string text;
  for (std::size_t d = 0; d < shape.points.size(); ++d)
    text += std::to_string(shape.points[d]) + " " + DMBoundaryTypes[shape.sides[d]] + ", ";
  return text + std::to_string(shape.fields) + " fields";
}

Terms random_terms(const Shape& shape, int radius, bool star) {
  Terms terms{offsets_of(static_cast<PetscInt>(shape.points.size()), radius, star), {}};
  terms.weights =
      random_vector(static_cast<PetscInt>(terms.offsets.size()) * shape.fields * shape.fields, 5);
  for (double& weight : terms.weights) weight /= static_cast<double>(terms.offsets.size());
  return terms;
}

OwnedMat from_terms(DM da, const Terms& terms) {
  OwnedMat A;
  OK(MatCreateStencilSptc(da, static_cast<PetscInt>(terms.offsets.size()), terms.offsets.data(),
                          terms.weights.data(), A.out()));
  return A;
}

OwnedMat reference_of(DM da, const Shape& shape, const Terms& terms) {
  const DMDALocalInfo info = info_of(da);
  const PetscInt size = info.dof * info.xm * info.ym * info.zm;
  const auto most = static_cast<PetscInt>(terms.offsets.size()) * info.dof;
  OwnedMat A;
  AO order = nullptr;
  OK(MatCreateAIJ(PETSC_COMM_WORLD, size, size, PETSC_DETERMINE, PETSC_DETERMINE, most, nullptr,
                  most, nullptr, A.out()));
  OK(DMDAGetAO(da, &order));
  const auto number = [&](Index at, PetscInt field) -> PetscInt {
    for (std::size_t d = 0; d < shape.points.size(); ++d) {
      at[d] = landed(at[d], shape.points[d], shape.sides[d]);
      if (at[d] < 0) return -1;
    }
    PetscInt natural = field + info.dof * (at[0] + info.mx * (at[1] + info.my * at[2]));
    OK(AOApplicationToPetsc(order, 1, &natural));
    return natural;
  };
  for_own_rows(info, [&](const MatStencil& row) {
    for (PetscInt t = 0; t < most; ++t) {
      const MatStencil& offset = terms.offsets[t / info.dof];
      const PetscInt column =
          number({row.i + offset.i, row.j + offset.j, row.k + offset.k}, t % info.dof);
      OK(MatSetValue(A, number({row.i, row.j, row.k}, row.c), column,
                     terms.weights[(t / info.dof * info.dof + row.c) * info.dof + t % info.dof],
                     ADD_VALUES));
    }
  });
  assemble(A);
  return A;
}

void fill(DM da, Medium medium, Mat A) {
  const DMDALocalInfo info = info_of(da);
  const std::vector<MatStencil> offsets =
      offsets_of(info.dim, info.sw, info.st == DMDA_STENCIL_STAR);
  const auto missing = [](PetscInt i, PetscInt points, DMBoundaryType side) {
    return side == none && (i < 0 || i >= points);
  };
  for_own_rows(info, [&](const MatStencil& row) {
    for (MatStencil offset : offsets) {
      for (offset.c = 0; offset.c < info.dof; ++offset.c) {
        const MatStencil column{row.k + offset.k, row.j + offset.j, row.i + offset.i, offset.c};
        if (missing(column.i, info.mx, info.bx) || missing(column.j, info.my, info.by) ||
            missing(column.k, info.mz, info.bz))
          continue;
        const double value = entry_of(info, medium, row, offset);
        OK(MatSetValuesStencil(A, 1, &row, 1, &column, &value, ADD_VALUES));
      }
    }
  });
  assemble(A);
}

OwnedMat assembled_on(DM da, const char* type, Medium medium) {
  OwnedMat A;
  OK(DMSetMatType(da, type));
  OK(DMCreateMatrix(da, A.out()));
  fill(da, medium, A);
  return A;
}

void expect_same_matrix(Mat ours, Mat plain) {
  OwnedMat difference;
  PetscReal norm = 0;
  OK(MatConvert(ours, MATAIJ, MAT_INITIAL_MATRIX, difference.out()));
  OK(MatAXPY(difference, -1, plain, DIFFERENT_NONZERO_PATTERN));
  OK(MatNorm(difference, NORM_INFINITY, &norm));
  EXPECT_LT(norm, 1e-12);
  expect_same_products(ours, plain);
}

}  // namespace test
