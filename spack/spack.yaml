# Builds this copy of sptc: spack -e spack install
spack:
  repos:
    sptc: spack_repo/sptc
  specs:
    # For an H100: sptc@main +cuda cuda_arch=90
    - sptc@main
  develop:
    sptc:
      spec: sptc@=main
      path: ..
  concretizer:
    unify: true
  view: true
