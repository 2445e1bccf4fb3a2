import os
from pathlib import Path

from spack.package import (
    SkipTest,
    cache_extra_test_sources,
    conflicts,
    depends_on,
    license,
    run_after,
    variant,
    version,
    which,
    working_dir,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage

# The GPUs that sptc's kernels run on, each with the first Kokkos that does.
FIRST_KOKKOS = {
    **dict.fromkeys(["80", "86", "89", "90"], "4.3"),
    **dict.fromkeys(["100", "120"], "4.7"),
    **dict.fromkeys(["103", "121"], "5.1"),
}


class Sptc(CMakePackage, CudaPackage):
    """Sparse and stencil operators on tensor cores, for PETSc and Kokkos."""

    # The clone that holds this recipe.
    git = Path(os.path.abspath(Path(__file__).parent / "../../../../..")).as_uri()
    test_requires_compiler = True

    license("BSD-2-Clause")

    version("main", branch="main")

    variant("petsc", default=True, description="Build the PETSc plugin")
    variant("mpi", default=True, description="Build the halo exchange; with +petsc, use its MPI")
    variant("examples", default=True, description="Build sptc-bench and the examples")
    variant("tests", default=False, description="Build the tests, for spack install --test=root")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type=("build", "test"))
    depends_on("pkgconfig", type=("build", "test"))
    depends_on("kokkos@4.3: +shared")
    depends_on("kokkos-kernels@4.3: +shared")
    depends_on("boost@1.71: +context")
    depends_on("zlib-api")
    depends_on("xz")
    depends_on("mpi", when="+mpi")
    depends_on("petsc@3.18: +shared +mpi", when="+petsc +mpi")
    depends_on("petsc@3.18: +shared ~mpi", when="+petsc ~mpi")
    depends_on("cli11", type="build", when="+examples")
    depends_on("googletest +gmock", when="+tests")

    depends_on("cuda@11.8:", when="+cuda")
    depends_on("kokkos ~cuda", when="~cuda")
    depends_on("kokkos +cuda ~cmake_lang", when="+cuda")
    depends_on("kokkos +wrapper", when="+cuda %gcc")
    depends_on("kokkos-kernels +cusparse", when="+cuda")
    for arch in CudaPackage.cuda_arch_values:
        on_gpu = f"+cuda cuda_arch={arch}"
        if arch not in FIRST_KOKKOS:
            conflicts(on_gpu, msg=f"sptc and Kokkos serve only cuda_arch {', '.join(FIRST_KOKKOS)}")
            continue
        depends_on(f"kokkos@{FIRST_KOKKOS[arch]}: {on_gpu}", when=on_gpu)
        depends_on(f"kokkos-kernels {on_gpu}", when=on_gpu)

    conflicts("+cuda cuda_arch=none", msg="give cuda_arch, such as 90 for an H100")
    conflicts(
        "^kokkos@5:",
        when="+petsc +cuda ^petsc +kokkos",
        msg="PETSc's recipe asks for +cuda_lambda, which only Kokkos 4 has; add ^petsc~kokkos",
    )
    conflicts("%gcc@:10", msg="sptc needs GCC 11 or later")
    conflicts("^kokkos@:4.7.00", when="+cuda ^cuda@13:", msg="CUDA 13 needs Kokkos 4.7.01")
    conflicts(
        "^kokkos@:4.7.02,5.0.0:5.0.1",
        when="+cuda ^cuda@13.1:",
        msg="CUDA 13.1 needs Kokkos 4.7.03 or 5.0.2",
    )
    conflicts("^petsc@:3.23 +cuda", when="+petsc +cuda ^cuda@13:", msg="CUDA 13 needs PETSc 3.24")
    conflicts(
        "^kokkos@5:", when="+petsc ^petsc@:3.24 +kokkos", msg="Kokkos 5 needs PETSc 3.25, for C++20"
    )

    def kokkos_options(self) -> list[str]:
        standard = self.spec["kokkos"].variants["cxxstd"].value
        options = [self.define("CMAKE_CXX_STANDARD", standard)]
        # An external Kokkos has no such dependency, and brings its own compiler launcher.
        if self.spec.satisfies("^kokkos-nvcc-wrapper"):
            options.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        return options

    def cmake_args(self) -> list[str]:
        options = [
            *self.kokkos_options(),
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("KokkosKernels_ROOT", self.spec["kokkos-kernels"].prefix),
            self.define_from_variant("SPTC_ENABLE_PETSC", "petsc"),
            self.define_from_variant("SPTC_ENABLE_MPI", "mpi"),
            self.define_from_variant("SPTC_BUILD_EXAMPLES", "examples"),
            self.define_from_variant("SPTC_BUILD_TESTS", "tests"),
        ]
        if self.spec.satisfies("+petsc"):
            options.append(self.define("PETSC_DIR", self.spec["petsc"].prefix))
            options.append(self.define("PETSC_ARCH", ""))
        if self.spec.satisfies("+mpi"):
            options.append(self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc))
        if self.spec.satisfies("+cuda"):
            architectures = self.spec.variants["cuda_arch"].value
            options.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return options

    @run_after("install")
    def keep_test_sources(self) -> None:
        cache_extra_test_sources(self, ["examples/kokkos", "tests/outside"])

    def build_and_run(self, project: str, options: list[str], command: list[str]) -> str:
        """Builds one of the kept projects against the installation. Returns what it prints."""
        source = Path(self.test_suite.current_test_cache_dir, project)
        cmake = which(self.spec["cmake"].prefix.bin.cmake, required=True)
        with working_dir(str(source / "build"), create=True):
            cmake(str(source), self.define("CMAKE_PREFIX_PATH", self.prefix), *options)
            cmake("--build", ".", "--target", command[0])
            program = which(f"./{command[0]}", required=True)
            return str(program(*command[1:], output=str.split, error=str.split))

    def test_kokkos(self) -> None:
        """build and run a Kokkos program that applies a stencil"""
        output = self.build_and_run("examples/kokkos", self.kokkos_options(), ["sptc-heat"])
        assert "the error is" in output

    def test_petsc(self) -> None:
        """build and run a PETSc program that solves with aijsptc"""
        if not self.spec.satisfies("+petsc"):
            raise SkipTest("the plugin needs +petsc")
        os.environ["PKG_CONFIG_PATH"] = self.spec["petsc"].prefix.lib.pkgconfig
        options = []
        if self.spec.satisfies("+mpi"):
            options.append(self.define("CMAKE_C_COMPILER", self.spec["mpi"].mpicc))
        command = "solve -mat_type aijsptc -mat_sptc_method sliced -mat_sptc_check -sptc_summary"
        command += " -pc_type jacobi"
        # Where MPI is GPU-aware, users get that path, so it is the one to test.
        if not self.spec.satisfies("^openmpi +cuda") and not self.spec.satisfies("^mpich +cuda"):
            command += " -use_gpu_aware_mpi 0"
        output = self.build_and_run("tests/outside", options, command.split())
        assert "the sum is 12.00" in output
        assert "sliced in fp" in output
