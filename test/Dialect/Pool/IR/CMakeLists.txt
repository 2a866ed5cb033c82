add_poolir_test_program(builders-test BuildersTest.cpp)
target_link_libraries(builders-test PRIVATE poolir::Dialect GTest::gtest_main)
add_test(NAME builders COMMAND builders-test)
