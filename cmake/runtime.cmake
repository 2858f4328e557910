# The library that runs inside the traced process. It leaves the vector registers, the red zone and libc alone.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/runtime/*.c src/runtime/*.S)
add_library(ichnaea_runtime SHARED ${runtime_sources} src/format/pool.c src/format/writer.c src/kernel/check.c
  src/kernel/executable.c)
set(runtime_exports ${PROJECT_SOURCE_DIR}/src/runtime/exports.map)
set_target_properties(ichnaea_runtime PROPERTIES
  OUTPUT_NAME ichnaea C_VISIBILITY_PRESET hidden LINK_DEPENDS ${runtime_exports})
target_compile_options(ichnaea_runtime PRIVATE -fcf-protection=none -U_FORTIFY_SOURCE
  "$<$<COMPILE_LANGUAGE:C>:-mgeneral-regs-only;-mno-red-zone;-fno-stack-protector;-fno-strict-aliasing;-fno-sanitize=all>"
  "$<$<COMPILE_LANG_AND_ID:C,GNU>:-fno-tree-loop-distribute-patterns>"
  "$<$<COMPILE_LANG_AND_ID:C,Clang>:-fno-builtin-strlen;-fno-builtin-bcmp>")
target_compile_definitions(ichnaea_runtime PRIVATE ICHNAEA_ASSERTIONS=$<BOOL:${ICHNAEA_ASSERTIONS}>)
target_link_libraries(ichnaea_runtime PRIVATE ${ZYDIS})
target_link_options(ichnaea_runtime PRIVATE -nostartfiles -fno-sanitize=all
  "LINKER:-z,now,-z,initfirst,-z,nodelete,-z,defs" "LINKER:--version-script=${runtime_exports}"
  "LINKER:--sort-section=name")
add_dependencies(ichnaea ichnaea_runtime)
add_custom_command(TARGET ichnaea_runtime POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:ichnaea_runtime>
  -P ${PROJECT_SOURCE_DIR}/cmake/check_runtime_imports.cmake)
