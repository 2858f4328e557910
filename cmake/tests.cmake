# One cmocka program for each tests/unit/NAME_test.c, as tests/NAME_test in the build folder. Only the target
# `test-build` builds them, so that building the product needs no test library.
add_custom_target(test-build)

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*_test.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS tests/unit/*.c)
list(FILTER unit_helpers EXCLUDE REGEX "_test\\.c$")
if(unit_helpers)
  add_library(unit_helpers STATIC EXCLUDE_FROM_ALL ${unit_helpers})
  target_link_libraries(unit_helpers PUBLIC ichnaea_tool)
endif()

foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:unit_helpers> ichnaea_tool cmocka)
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${CMAKE_SOURCE_DIR}" BUILD_DIR="${CMAKE_BINARY_DIR}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  add_dependencies(test-build ${name})
endforeach()

# The system call table runs outside the runtime here, over the test's own program_read.
file(GLOB shapes_sources CONFIGURE_DEPENDS src/runtime/gate/shapes*.c)
target_sources(shapes_test PRIVATE ${shapes_sources})

# The runtime's data structures run outside it too, over its real locks and with its assertions on.
add_library(runtime_units STATIC EXCLUDE_FROM_ALL tests/unit/runtime/harness.c
  src/runtime/base/lock.c src/runtime/base/maps_cache.c src/runtime/base/memory.c src/runtime/base/range_set.c
  src/runtime/base/table.c src/runtime/guard/pages.c src/runtime/modules/eh_frame.c src/runtime/objects/index.c
  src/runtime/objects/line_locks.c src/runtime/unwind/cfi.c)
target_compile_definitions(runtime_units PUBLIC ICHNAEA_ASSERTIONS=1)
target_compile_options(runtime_units PUBLIC -fno-strict-aliasing)
target_link_libraries(runtime_units PUBLIC cmocka)
foreach(name cfi lock maps_cache memo memory object_index pages range_set table)
  target_link_libraries(${name}_test PRIVATE runtime_units)
endforeach()
target_sources(memo_test PRIVATE src/runtime/arch/safe_memory.S src/runtime/unwind/memo.c)
target_sources(cfi_test PRIVATE tests/unit/runtime/cfi_samples.S)
