cmake_minimum_required(VERSION 4.4)
project(first_project LANGUAGES CXX)

set(PTXDMA_GIT_URL "" CACHE STRING "Where to clone ptxdma from; if empty, an installed one is used")
if(PTXDMA_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ptxdma GIT_REPOSITORY ${PTXDMA_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(ptxdma)
elseif(NOT TARGET ptxdma::runtime)
  find_package(ptxdma 0.1 REQUIRED)
endif()

# The kernel is generated while building, and embedded.
add_executable(ahead_of_time ahead_of_time.cpp)
ptxdma_generate(TARGET ahead_of_time SPECS flip.json ARCH sm_75 sm_90)

# The kernel is generated while running.
add_executable(just_in_time just_in_time.cpp)
target_link_libraries(just_in_time PRIVATE ptxdma::generator)
