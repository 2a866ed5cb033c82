# ./dev builds at -O1, but the speed of libpoolrt's kernels is part of the product.
cmake_language(DEFER CALL target_compile_options poolrt_objects PRIVATE -O3 -DNDEBUG)
