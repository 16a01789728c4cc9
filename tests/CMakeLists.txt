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

add_test_program(runtime main.cpp)
target_include_directories(runtime_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(runtime_tests PRIVATE ptxdma_runtime)
find_path(CUDA_HEADERS_DIR cudaTypedefs.h PATHS /usr/local/cuda ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES include)
if(CUDA_HEADERS_DIR)
  target_include_directories(runtime_tests SYSTEM PRIVATE ${CUDA_HEADERS_DIR})
endif()
add_test(NAME runtime COMMAND runtime_tests)

set(fake_driver_dir ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)
add_library(fake_driver MODULE fake_driver/libcuda.cpp fake_driver/exports.cpp)
target_include_directories(fake_driver PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(fake_driver PRIVATE ptxdma_generator fmt::fmt)
set_target_properties(fake_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${fake_driver_dir})

# Runs a test on the fake driver, which looks for the specs of its kernels in a folder.
function(use_fake_driver test specs)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT_MODIFICATION
    LD_LIBRARY_PATH=path_list_prepend:${fake_driver_dir} FAKE_DRIVER_SPECS=set:${specs})
endfunction()

add_test_program(command main.cpp)
target_link_libraries(command_tests PRIVATE ptxdma_command)
target_compile_definitions(command_tests PRIVATE
  PTXDMA_COMMAND="$<TARGET_FILE:ptxdma>" FAKE_DRIVER_DIR="${fake_driver_dir}" CXX_COMPILER="${CMAKE_CXX_COMPILER}")
add_dependencies(command_tests ptxdma fake_driver)
add_test(NAME command COMMAND command_tests)

set(skip_exit_code 77)
add_test_program(gpu)
target_link_libraries(gpu_tests PRIVATE ptxdma_command)
target_compile_definitions(gpu_tests PRIVATE PTXDMA_SKIP_EXIT_CODE=${skip_exit_code})
add_test(NAME gpu COMMAND gpu_tests --test-suite-exclude=large)
add_test(NAME gpu_large COMMAND gpu_tests --test-suite=large)
set_tests_properties(gpu gpu_large PROPERTIES SKIP_RETURN_CODE ${skip_exit_code} RESOURCE_LOCK gpu)
add_test(NAME gpu_on_fake_driver COMMAND gpu_tests --test-suite-exclude=large,real_driver)
use_fake_driver(gpu_on_fake_driver ${fake_driver_dir})

add_test_program(feeds main.cpp)
# It includes CUDA code, with nvcc's pragmas.
set_source_files_properties(feeds/loop_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
add_test(NAME feeds COMMAND feeds_tests)

# Apart from the other GPU tests, since the fake driver cannot run CUDA C++.
add_test_program(feeds_gpu feeds/cases.cpp gpu/harness.cpp gpu/main.cpp)
target_link_libraries(feeds_gpu_tests PRIVATE ptxdma_command)
target_compile_definitions(feeds_gpu_tests PRIVATE PTXDMA_SKIP_EXIT_CODE=${skip_exit_code})
add_test(NAME feeds_gpu COMMAND feeds_gpu_tests)
set_tests_properties(feeds_gpu PROPERTIES SKIP_RETURN_CODE ${skip_exit_code} RESOURCE_LOCK gpu)

add_executable(first_result bench/first_result.cpp)
target_link_libraries(first_result PRIVATE ptxdma_command fmt::fmt)
add_executable(random_layouts bench/random_layouts.cpp)
target_link_libraries(random_layouts PRIVATE ptxdma_command test_support CLI11::CLI11)
add_executable(launch_cost bench/launch_cost.cpp)
target_include_directories(launch_cost PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(launch_cost PRIVATE fmt::fmt)
ptxdma_generate(TARGET launch_cost
  SPECS bench/small_copy.json ../specs/transpose.json ../specs/embedding_lookup.json)

add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(integration)
add_subdirectory(fuzz)
include(bench/limits.cmake)
