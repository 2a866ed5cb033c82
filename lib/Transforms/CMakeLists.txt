add_poolir_library(Rewrites
  SOURCES
    BodyBuilder.cpp
    Decompose.cpp
    Elementwise.cpp
    Fuse.cpp
    InPlace.cpp
    Parts.cpp
    SplitShares.cpp
    SwapAdaptive.cpp
    Temporaries.cpp
    Unfuse.cpp
    Versions.cpp
  LINKS PoolElementwise PoolEmit)
