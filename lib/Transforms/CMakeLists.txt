add_poolir_library(Rewrites
  SOURCES
    BodyBuilder.cpp
    Decompose.cpp
    Elementwise.cpp
    Fuse.cpp
    InPlace.cpp
    Temporaries.cpp
    Unfuse.cpp
  LINKS PoolEmit)
