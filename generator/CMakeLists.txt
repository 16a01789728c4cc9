file(GLOB generator_sources CONFIGURE_DEPENDS *.cpp spec/*.cpp plan/*.cpp lower/*.cpp ptx/*.cpp emulator/*.cpp
  feed/*.cpp)
add_library(ptxdma_generator STATIC ${generator_sources})
target_include_directories(ptxdma_generator PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_definitions(ptxdma_generator PUBLIC PTXDMA_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptxdma_generator PUBLIC ptxdma_contract PRIVATE ptxdma_dependencies)

# The generator as programs see it: one header, and none of the others on their include path.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
add_library(ptxdma_library STATIC ${library_sources})
add_library(ptxdma::generator ALIAS ptxdma_library)
target_include_directories(ptxdma_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(ptxdma_library PUBLIC ptxdma_runtime PRIVATE ptxdma_generator ptxdma_dependencies)

# All of the command but its main, so that tests can share it.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(ptxdma_command STATIC ${command_sources})
target_link_libraries(ptxdma_command PUBLIC ptxdma_generator ptxdma_library PRIVATE ptxdma_dependencies)

add_executable(ptxdma cli/main.cpp)
add_executable(ptxdma::ptxdma ALIAS ptxdma)
target_link_libraries(ptxdma PRIVATE ptxdma_command CLI11::CLI11)
set_target_properties(ptxdma PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Every feed header starts with this text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS feed/device.cuh)
file(READ feed/device.cuh device_library)
file(CONFIGURE OUTPUT feed/device.cuh.inc CONTENT "R\"cuda(@device_library@)cuda\"\n" @ONLY)
target_include_directories(ptxdma_generator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ptxdma_generator PRIVATE ${CMAKE_DL_LIBS})
