# The examples and the routes into another project, each as far as this machine allows.
set(specs ${PROJECT_SOURCE_DIR}/specs)
set(examples ${PROJECT_SOURCE_DIR}/docs/examples)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(Python3_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
find_program(MPIEXEC_EXECUTABLE mpiexec)

# The test is listed as not run if the target that it needs could not be made here.
function(add_check name needed_target)
  if(TARGET ${needed_target})
    add_test(NAME ${name} COMMAND ${ARGN})
  else()
    add_test(NAME ${name} COMMAND false)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skip_exit_code} FIXTURES_REQUIRED modules)
endfunction()

function(add_gpu_example name needed_target)
  add_check(example_${name} ${needed_target} ${ARGN})
  set_tests_properties(example_${name} PROPERTIES RESOURCE_LOCK gpu)
endfunction()

function(add_faked_example name needed_target)
  add_check(example_${name}_on_fake_driver ${needed_target} ${ARGN})
  use_fake_driver(example_${name}_on_fake_driver ${specs})
endfunction()

foreach(spec bgra_to_rgb hwc_to_chw)
  add_test(NAME generate_${spec} COMMAND ptxdma gen ${specs}/${spec}.json -o ${modules})
  set_tests_properties(generate_${spec} PROPERTIES FIXTURES_SETUP modules)
endforeach()

add_gpu_example(graph graph graph)
add_faked_example(graph graph graph)
add_gpu_example(overlap overlap overlap)
add_faked_example(overlap overlap overlap 2)
add_gpu_example(cuda_runtime cuda_runtime cuda_runtime)
add_gpu_example(cupy_torch Python3::Interpreter
  Python3::Interpreter ${examples}/cupy_torch.py ${modules}/hwc_to_chw.ptx)

set(bare_driver $<TARGET_FILE:bare_driver> ${modules}/bgra_to_rgb.ptx ${modules}/bgra_to_rgb.manifest.json)
add_gpu_example(bare_driver bare_driver ${CMAKE_CURRENT_SOURCE_DIR}/if_gpu $<TARGET_FILE:ptxdma> ${bare_driver})
add_faked_example(bare_driver bare_driver ${bare_driver})

# With 3 ranks in a row, the neighbours on the two sides differ, which they do not with 8.
set(mpirun ${CMAKE_COMMAND} -E env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_btl=self,vader
  ${MPIEXEC_EXECUTABLE} -n)
add_gpu_example(halo_exchange halo_exchange ${mpirun} 8 $<TARGET_FILE:halo_exchange> ${specs})
add_faked_example(halo_exchange halo_exchange ${mpirun} 3 $<TARGET_FILE:halo_exchange> ${specs})

add_check(python Python3::Interpreter
  Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/python_test.py $<TARGET_FILE:ptxdma>)

add_check(edit_kernel ptxdma ${CMAKE_CURRENT_SOURCE_DIR}/edit_kernel $<TARGET_FILE:ptxdma>
  -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})

set(routes git)
if(PTXDMA_INSTALL AND PROJECT_IS_TOP_LEVEL)
  list(APPEND routes archive)
endif()
foreach(route IN LISTS routes)
  # Outside projects get this build's compiler and its dependencies.
  add_check(route_${route} ptxdma ${CMAKE_CURRENT_SOURCE_DIR}/try_route ${route} ${PROJECT_BINARY_DIR}
    -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} --no-warn-unused-cli
    -Dfmt_DIR=${fmt_DIR} -Dnlohmann_json_DIR=${nlohmann_json_DIR} -DCLI11_DIR=${CLI11_DIR}
    -Dfmt_INCLUDE_DIR=${fmt_INCLUDE_DIR} -Dnlohmann_json_INCLUDE_DIR=${nlohmann_json_INCLUDE_DIR}
    -DCLI11_INCLUDE_DIR=${CLI11_INCLUDE_DIR})
endforeach()
