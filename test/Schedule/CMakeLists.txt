add_poolir_test_program(work-test WorkTest.cpp)
target_link_libraries(work-test PRIVATE poolir::Pipelines GTest::gtest_main)
add_test(NAME work COMMAND work-test)
