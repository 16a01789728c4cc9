cmake_minimum_required(VERSION 3.22)
project(ptxdma VERSION 0.1.0 LANGUAGES CXX)

option(PTXDMA_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PTXDMA_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The libraries may end up inside a shared one, such as a Python extension.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/dependencies.cmake)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # These misfire inside std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(PTXDMA_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

add_subdirectory(runtime)
add_subdirectory(generator)
if(PTXDMA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
