# ./dev fuzz builds this with sanitizers, in a folder of its own.
add_poolir_test_program(pool-fuzz EXCLUDE_FROM_ALL
  ForeignPrograms.cpp GenericPrograms.cpp Main.cpp Mutations.cpp PoolPrograms.cpp Properties.cpp
  Spelling.cpp StablehloPrograms.cpp TorchPrograms.cpp)
target_link_libraries(pool-fuzz PRIVATE PoolCompiler)
