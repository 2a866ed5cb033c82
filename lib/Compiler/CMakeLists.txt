add_poolir_library(Compiler
  SOURCES
    Compiler.cpp
    Dispatch.cpp
    HalfHelpers.cpp
    Header.cpp
    Image.cpp
    Jit.cpp
    Kernels.cpp
    Machine.cpp
    Names.cpp
    Nesting.cpp
    OddVectors.cpp
    Signature.cpp
    Source.cpp
  LINKS PoolPipelines poolrt_static ${POOLIR_TOOL_LIBRARIES})
