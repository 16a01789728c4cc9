# What the generator and the runtime must agree on: manifests, and the rules for arguments.
file(GLOB contract_sources CONFIGURE_DEPENDS contract/*.cpp)
add_library(ptxdma_contract STATIC ${contract_sources})
target_include_directories(ptxdma_contract PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(ptxdma_contract PRIVATE ptxdma_dependencies)
# The public headers stay within C++20, so that nvcc can compile them.
target_compile_features(ptxdma_contract PUBLIC cxx_std_20)

file(GLOB runtime_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(ptxdma_runtime STATIC ${runtime_sources})
add_library(ptxdma::runtime ALIAS ptxdma_runtime)
target_link_libraries(ptxdma_runtime PUBLIC ptxdma_contract PRIVATE ptxdma_dependencies ${CMAKE_DL_LIBS})
