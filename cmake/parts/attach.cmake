# The code that `record` copies into another process.
target_sources(ichnaea_tool PRIVATE src/record/attach/injected_loader.S src/record/inject/call_stub.S)

# --break names these settings, which it looks for beside the command and in ../share/ichnaea.
configure_file(packaging/ichnaea.gdb ichnaea.gdb COPYONLY)
install(FILES packaging/ichnaea.gdb DESTINATION share/ichnaea)
