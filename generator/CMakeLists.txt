file(GLOB generator_sources CONFIGURE_DEPENDS *.cpp spec/*.cpp plan/*.cpp lower/*.cpp ptx/*.cpp emulator/*.cpp)
add_library(ptxdma_generator STATIC ${generator_sources})
add_library(ptxdma::generator ALIAS ptxdma_generator)
target_include_directories(ptxdma_generator PUBLIC .)
target_compile_definitions(ptxdma_generator PUBLIC PTXDMA_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptxdma_generator
  PUBLIC ptxdma_contract
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# All of the command but its main, so that tests can share it.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(ptxdma_command STATIC ${command_sources})
target_link_libraries(ptxdma_command
  PUBLIC ptxdma_generator ptxdma_runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

add_executable(ptxdma cli/main.cpp)
target_link_libraries(ptxdma PRIVATE ptxdma_command CLI11::CLI11)
set_target_properties(ptxdma PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
