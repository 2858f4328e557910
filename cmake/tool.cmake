# The command, and the library that it shares with the unit tests.
find_package(PkgConfig REQUIRED)
pkg_check_modules(TOOL_LIBS REQUIRED IMPORTED_TARGET glib-2.0 libdw libelf libzstd sqlite3 libtraceevent zlib)
find_library(IBERTY iberty REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS
  src/format/*.c src/base/*.c src/symbols/*.c src/trace/*.c src/analysis/*.c src/export/*.c src/record/*.c)
add_library(ichnaea_tool STATIC ${tool_sources})
target_link_libraries(ichnaea_tool PUBLIC PkgConfig::TOOL_LIBS ${IBERTY} Threads::Threads m)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(ichnaea ${cli_sources})
target_link_libraries(ichnaea PRIVATE ichnaea_tool)
target_link_options(ichnaea PRIVATE -Wl,--as-needed)
