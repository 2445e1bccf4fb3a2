# The emulated kernels would take as long to compile with the undefined-behaviour sanitizer as all
# the rest together, so they get only that for addresses.
cmake_language(DEFER CALL target_compile_options sptc_emulated PRIVATE -fno-sanitize=undefined)
