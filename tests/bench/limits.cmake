# The benchmark of the memory's limits, built only on request. nvcc is called by hand, because enabling CUDA as a
# language would slow down every configuration.
find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cudart_static AND CUDAToolkit_NVCC_EXECUTABLE)
  set(here ${CMAKE_CURRENT_LIST_DIR})
  add_custom_command(OUTPUT limit_kernel.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/generator
      -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_80,code=compute_80
      -c ${here}/limit_kernel.cu -o limit_kernel.o
    DEPENDS ${here}/limit_kernel.cu ${here}/limit_kernel.hpp ${PROJECT_SOURCE_DIR}/generator/arithmetic.hpp)
  add_executable(limits EXCLUDE_FROM_ALL ${here}/limits.cpp ${here}/limit_variants.cpp limit_kernel.o)
  target_link_libraries(limits PRIVATE ptxdma_command ptxdma_dependencies CLI11::CLI11 CUDA::cudart_static)
endif()
