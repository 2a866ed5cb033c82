add_library(PoolirPlugin MODULE Plugin.cpp)
poolir_set_options(PoolirPlugin)
target_compile_definitions(PoolirPlugin PRIVATE POOLIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(PoolirPlugin PRIVATE PoolPipelines)
set_target_properties(PoolirPlugin PROPERTIES PREFIX "" POOLIR_IS_PLUGIN ON)

# The check needs the GNU loader.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h POOLIR_HAS_GLIBC)
if(POOLIR_HAS_GLIBC)
  target_sources(PoolirPlugin PRIVATE CheckHost.cpp)
  target_link_libraries(PoolirPlugin PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(PoolirPlugin PRIVATE LINKER:-z,initfirst)
endif()
