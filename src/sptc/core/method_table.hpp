// The table of methods: each line is an enumerator of sptc::Method, and the family of products that
// it serves. A line's position is the enumerator's value, so a new method goes at the end.
//
// A method of the family spmv or spmm has the folder of that name in spmv/ or spmm/, where it
// specialises `define_method` (sparse/method_definition.hpp). Every SpMV method also serves SpMM.
// Whoever includes this file defines SPTC_METHOD first.

// clang-format off
SPTC_METHOD(automatic, any)     // "auto": the lowest estimated cost at the precision asked for
SPTC_METHOD(csr,       matrix)  // the host library's own product, untouched
SPTC_METHOD(strips,    spmv)    // row strips on dense and sparse tensor cores
SPTC_METHOD(swapped,   stencil) // banded matrices made 2:4, on sparse tensor cores
SPTC_METHOD(banded,    stencil) // the same matrices on dense tensor cores, in fp64 too
SPTC_METHOD(direct,    stencil) // plain sums
SPTC_METHOD(sliced,    spmv)    // values in the order of loading, with short or shared columns
SPTC_METHOD(patterns,  spmv)    // a table of the distinct rows, with their values if those repeat
SPTC_METHOD(tune,      matrix)  // the fastest when they are timed, which may differ between runs
SPTC_METHOD(rows,      spmm)    // scalar units gather whole rows of x, for the matrix's own arrays
SPTC_METHOD(tiles,     spmm)    // full tiles of 64, 16 or 8 rows, on dense tensor cores
SPTC_METHOD(condensed, spmm)    // blocks of 16 rows that store no padding, on dense tensor cores
SPTC_METHOD(matched,   spmm)    // columns matched and padded to 2:4, on sparse tensor cores
SPTC_METHOD(clustered, spmm)    // 64 rows share their rows of x, on Hopper's sparse tensor cores
SPTC_METHOD(cached,    spmm)    // 128 rows share x in shared memory, on tensor cores in fp64
// clang-format on
