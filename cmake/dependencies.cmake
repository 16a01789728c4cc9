include(FetchContent)

# Makes the target PACKAGE::PACKAGE from the first of: an installed package; bare headers, which CMAKE_PREFIX_PATH or
# CMAKE_INCLUDE_PATH may point to; a download, of which only the headers are used.
function(ptxdma_dependency package)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;URL;FOLDER" "DEFINITIONS")
  if(NOT TARGET ${package}::${package})
    find_package(${package} CONFIG QUIET)
  endif()
  if(TARGET ${package}::${package})
    return()
  endif()

  find_path(${package}_INCLUDE_DIR ${arg_HEADER})
  set(include_dir ${${package}_INCLUDE_DIR})
  if(NOT include_dir)
    message(STATUS "${package} is not installed: downloading ${arg_URL}")
    # A source folder that does not exist keeps the package's own build out of this one.
    FetchContent_Declare(ptxdma_headers_${package} URL ${arg_URL} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(ptxdma_headers_${package})
    FetchContent_GetProperties(ptxdma_headers_${package} SOURCE_DIR source_dir)
    set(include_dir ${source_dir}/${arg_FOLDER})
  endif()
  add_library(${package}::${package} INTERFACE IMPORTED)
  target_include_directories(${package}::${package} INTERFACE ${include_dir})
  target_compile_definitions(${package}::${package} INTERFACE ${arg_DEFINITIONS})
endfunction()

find_package(Threads REQUIRED)
ptxdma_dependency(fmt HEADER fmt/format.h FOLDER include DEFINITIONS FMT_HEADER_ONLY
  URL https://github.com/fmtlib/fmt/archive/refs/tags/12.2.0.tar.gz)
ptxdma_dependency(nlohmann_json HEADER nlohmann/json.hpp FOLDER include
  URL https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz)
ptxdma_dependency(CLI11 HEADER CLI/CLI.hpp FOLDER include
  URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.7.2.tar.gz)
if(PTXDMA_BUILD_TESTS)
  ptxdma_dependency(doctest HEADER doctest/doctest.h FOLDER .
    URL https://github.com/doctest/doctest/archive/refs/tags/v2.5.2.tar.gz)
endif()

# What the libraries use inside. Once they are installed, nothing of it is needed but a compiled fmt, if they had one.
add_library(ptxdma_dependencies INTERFACE)
target_link_libraries(ptxdma_dependencies INTERFACE
  $<BUILD_INTERFACE:fmt::fmt> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads)
get_target_property(fmt_type fmt::fmt TYPE)
if(NOT fmt_type STREQUAL INTERFACE_LIBRARY)
  set(PTXDMA_LINKS_FMT ON)
  target_link_libraries(ptxdma_dependencies INTERFACE $<INSTALL_INTERFACE:fmt::fmt>)
endif()
