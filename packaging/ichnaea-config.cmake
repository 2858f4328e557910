# find_package(ichnaea) defines ichnaea::ichnaea, which adds the header's folder and links nothing, and
# ichnaea::command, the program, for use in tests.
if(NOT TARGET ichnaea::ichnaea)
  # Resolves links first, since CMake may have come here through /bin or /lib.
  get_filename_component(_ichnaea_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_ichnaea_prefix "${_ichnaea_folder}/../../.." ABSOLUTE)
  add_library(ichnaea::ichnaea INTERFACE IMPORTED)
  set_target_properties(ichnaea::ichnaea PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_ichnaea_prefix}/include")
  add_executable(ichnaea::command IMPORTED)
  set_target_properties(ichnaea::command PROPERTIES IMPORTED_LOCATION "${_ichnaea_prefix}/bin/ichnaea")
  unset(_ichnaea_folder)
  unset(_ichnaea_prefix)
endif()
