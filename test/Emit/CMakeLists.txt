add_poolir_test_program(index-test IndexTest.cpp)
target_link_libraries(index-test PRIVATE poolir::Emit GTest::gtest_main)
add_test(NAME index COMMAND index-test)
