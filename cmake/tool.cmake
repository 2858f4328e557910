# The command, and the library that it shares with the unit tests.
file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS
  src/format/*.c src/kernel/executable.c src/base/*.c src/symbols/*.c src/trace/*.c src/print/*.c src/analysis/*.c
  src/export/*.c src/record/*.c src/hunt/*.c)
add_library(ichnaea_tool STATIC ${tool_sources})
target_link_libraries(ichnaea_tool PUBLIC PkgConfig::TOOL_LIBS ${IBERTY} ${ZYDIS} Threads::Threads m)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(ichnaea ${cli_sources})
target_link_libraries(ichnaea PRIVATE ichnaea_tool)
target_link_options(ichnaea PRIVATE -Wl,--as-needed)
