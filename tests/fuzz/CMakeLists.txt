set(readers expression manifest spec)
list(TRANSFORM readers APPEND .cpp OUTPUT_VARIABLE sources)
add_library(fuzz_targets STATIC ${sources})
target_link_libraries(fuzz_targets PUBLIC test_support)

target_sources(unit_tests PRIVATE replay_test.cpp)
target_link_libraries(unit_tests PRIVATE fuzz_targets)

foreach(reader IN LISTS readers)
  # Only tests/fuzz/run builds these, since they need Clang.
  add_executable(${reader}_fuzzer EXCLUDE_FROM_ALL libfuzzer.cpp)
  target_compile_definitions(${reader}_fuzzer PRIVATE FUZZ_TARGET=${reader})
  target_link_libraries(${reader}_fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endforeach()
target_sources(spec_fuzzer PRIVATE spec_mutator.cpp)
