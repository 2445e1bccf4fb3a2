/* A cube of linear elastic material on trilinear elements, held at its face x = 0. */
#pragma once

#include <petscdmda.h>

#define ELASTICITY_HELP \
  "  -n N        nodes along an edge, by default 50, which gives 375,000 unknowns\n"

/* Of the type that -dm_mat_type names, with the rigid-body modes as its near null space. The
   stiffness varies from one element to the next. */
PetscErrorCode create_stiffness(Mat* stiffness);
