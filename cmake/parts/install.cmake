# What `make install` puts under a prefix. No installed file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

# The command looks for the library in ../lib; there the loader also finds it for a bare LD_PRELOAD=libichnaea.so.
install(TARGETS ichnaea RUNTIME DESTINATION bin)
install(FILES ${CMAKE_BINARY_DIR}/libichnaea.so DESTINATION lib)
install(FILES include/ichnaea.h DESTINATION include)

configure_file(packaging/ichnaea.pc.in ichnaea.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/ichnaea.pc DESTINATION share/pkgconfig)
write_basic_package_version_file(ichnaea-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES packaging/ichnaea-config.cmake ${CMAKE_BINARY_DIR}/ichnaea-config-version.cmake
  DESTINATION share/cmake/ichnaea)
install(FILES packaging/ichnaea.bash DESTINATION share/bash-completion/completions RENAME ichnaea)
install(FILES packaging/ichnaea.zsh DESTINATION share/zsh/site-functions RENAME _ichnaea)
install(FILES packaging/ichnaea.fish DESTINATION share/fish/vendor_completions.d)

install(FILES LICENSE DESTINATION share/doc/ichnaea RENAME copyright)
install(FILES README.md DESTINATION share/doc/ichnaea OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/ichnaea PATTERN man EXCLUDE)

find_program(SCDOC scdoc)
if(NOT SCDOC)
  message(WARNING "scdoc is not installed, so there will be no manual pages")
  return()
endif()
file(GLOB page_sources CONFIGURE_DEPENDS docs/man/*.scd)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/man)
foreach(source ${page_sources})
  get_filename_component(name ${source} NAME_WLE)
  string(REGEX MATCH "[0-9]$" section ${name})
  add_custom_command(OUTPUT man/${name} DEPENDS ${source} scripts/make-man-page VERBATIM
    COMMAND ${CMAKE_SOURCE_DIR}/scripts/make-man-page ${source} man/${name})
  list(APPEND pages man/${name})
  install(FILES ${CMAKE_BINARY_DIR}/man/${name} DESTINATION share/man/man${section})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
