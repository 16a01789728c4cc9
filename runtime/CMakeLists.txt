# What the generator and the runtime must agree on: manifests, and the rules for arguments.
file(GLOB contract_sources CONFIGURE_DEPENDS contract/*.cpp)
add_library(ptxdma_contract STATIC ${contract_sources})
target_include_directories(ptxdma_contract PUBLIC include)
target_link_libraries(ptxdma_contract PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
