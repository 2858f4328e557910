# The viewer and the SQL schema, built into the command.
set(export_folder ${CMAKE_SOURCE_DIR}/src/export)
file(GLOB export_assets CONFIGURE_DEPENDS
  ${export_folder}/*.sql ${export_folder}/viewer/*.js ${export_folder}/viewer/*.css ${export_folder}/viewer/*.html)
set_source_files_properties(${export_folder}/assets.S PROPERTIES
  OBJECT_DEPENDS "${export_assets}"
  INCLUDE_DIRECTORIES "${export_folder};${export_folder}/viewer")
target_sources(ichnaea_tool PRIVATE ${export_folder}/assets.S)
