file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC PTXDMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC ptxdma_generator doctest::doctest fmt::fmt nlohmann_json::nlohmann_json)

# Makes the program FOLDER_tests of every source in the folder, and any others that are named.
function(add_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources} ${ARGN})
  target_link_libraries(${folder}_tests PRIVATE test_support Threads::Threads)
endfunction()

add_test_program(unit main.cpp)
add_test(NAME unit COMMAND unit_tests)
