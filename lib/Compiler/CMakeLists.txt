add_poolir_library(Compiler
  SOURCES
    Bytecode.cpp
    CheckModule.cpp
    Compiler.cpp
    CpuLevel.cpp
    Dispatch.cpp
    ForeignDialects.cpp
    Globals.cpp
    HalfHelpers.cpp
    Header.cpp
    HostImport.cpp
    HostWork.cpp
    Image.cpp
    Isolation.cpp
    Jit.cpp
    Kernels.cpp
    Machine.cpp
    Manifest.cpp
    Names.cpp
    Nesting.cpp
    OddVectors.cpp
    Pairwise.cpp
    Signature.cpp
    Source.cpp
    System.cpp
    TorchSyntax.cpp
  LINKS PoolPipelines poolrt_static poolir::UpstreamCompiler)

# An exception that leaves the compiler's thread would end the process.
set_source_files_properties(Isolation.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
