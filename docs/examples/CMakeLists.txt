# Builds by itself against an installed ptxdma, and as a part of ptxdma's tests.
cmake_minimum_required(VERSION 4.4)
project(ptxdma_examples LANGUAGES CXX)
if(NOT TARGET ptxdma::runtime)
  find_package(ptxdma REQUIRED)
endif()
set(specs ${PROJECT_SOURCE_DIR}/../../specs)

add_subdirectory(first_project)

add_executable(graph graph.cpp)
ptxdma_generate(TARGET graph SPECS ${specs}/embedding_lookup.json)

add_executable(overlap overlap.cpp)
ptxdma_generate(TARGET overlap SPECS ${specs}/bgra_to_rgb.json)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static)
  add_executable(cuda_runtime cuda_runtime.cpp)
  target_link_libraries(cuda_runtime PRIVATE CUDA::cudart_static)
  ptxdma_generate(TARGET cuda_runtime SPECS ${specs}/transpose.json ARCH sm_75 sm_80 sm_90)
endif()

if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json QUIET)
endif()
if(TARGET CUDA::cuda_driver AND TARGET nlohmann_json::nlohmann_json)
  add_executable(bare_driver bare_driver.cpp)
  target_link_libraries(bare_driver PRIVATE CUDA::cuda_driver nlohmann_json::nlohmann_json)
  # The library that it was linked with may be the Toolkit's stub, which must not be found at run time.
  set_target_properties(bare_driver PROPERTIES SKIP_BUILD_RPATH ON)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(TARGET MPI::MPI_CXX)
  add_executable(halo_exchange halo_exchange/main.cpp halo_exchange/ghost_packer.cpp)
  target_link_libraries(halo_exchange PRIVATE ptxdma::generator MPI::MPI_CXX)
endif()
