add_executable(builders-test BuildersTest.cpp)
poolir_set_options(builders-test)
target_precompile_headers(builders-test REUSE_FROM PoolPrecompiled)
# The precompiled header was built with -fPIC, and clang refuses it under -fPIE.
set_target_properties(builders-test PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(builders-test PRIVATE -fPIC)
target_link_libraries(builders-test PRIVATE poolir::Dialect GTest::gtest_main)
add_test(NAME builders COMMAND builders-test)
