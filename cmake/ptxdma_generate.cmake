cmake_policy(VERSION 4.4)

# ptxdma_generate(TARGET app SPECS a.json... [ARCH sm_75...])
#
# Makes a header of each spec, so that the target's sources can `#include "a.ptxdma.hpp"`, and links ptxdma::runtime.
function(ptxdma_generate)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TARGET" "SPECS;ARCH")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_SPECS OR NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "Write ptxdma_generate(TARGET app SPECS a.json... [ARCH sm_75...]) after app is added.")
  endif()
  list(TRANSFORM arg_ARCH PREPEND --arch=)
  get_target_property(target_folder ${arg_TARGET} BINARY_DIR)
  set(folder ${target_folder}/${arg_TARGET}.ptxdma)

  foreach(spec IN LISTS arg_SPECS)
    get_filename_component(spec ${spec} ABSOLUTE)
    get_filename_component(stem ${spec} NAME_WLE)
    set(header ${folder}/${stem}.ptxdma.hpp)
    # A target of its own, since the rule for a file is seen only in the directory that states it.
    string(MAKE_C_IDENTIFIER ${arg_TARGET}_ptxdma_${stem} step)
    if(TARGET ${step})
      message(FATAL_ERROR "${arg_TARGET} already has a spec named like ${spec}; rename one of the files.")
    endif()
    add_custom_command(OUTPUT ${header}
      COMMAND ptxdma::ptxdma gen ${spec} -o ${folder} --header ${header} ${arg_ARCH}
      COMMAND ${CMAKE_COMMAND} -DSPEC=${spec} -DHEADER=${header}
        -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ptxdma_depfile.cmake
      DEPENDS ${spec} ptxdma::ptxdma
      DEPFILE ${header}.d
      COMMENT "Generating ${stem}.ptxdma.hpp"
      VERBATIM)
    add_custom_target(${step} DEPENDS ${header})
    add_dependencies(${arg_TARGET} ${step})
  endforeach()

  target_include_directories(${arg_TARGET} PRIVATE ${folder})
  # As a property, so that the project may use either signature of target_link_libraries.
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_LIBRARIES ptxdma::runtime)
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:ptxdma::runtime>)
endfunction()
