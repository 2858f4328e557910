# Compilers turn loops and assignments into calls to libc, which may be patched, traced or guarded. Run with NM and LIBRARY.
execute_process(COMMAND ${NM} --dynamic --undefined-only --format=posix ${LIBRARY}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" imports "${listing}")
list(FILTER imports INCLUDE REGEX " U")
list(TRANSFORM imports REPLACE "[@ ].*" "")
list(FILTER imports EXCLUDE REGEX "^(Zydis.*|__libc_stack_end|__rseq_offset|__rseq_size|_r_debug)$")
if(imports)
  file(REMOVE ${LIBRARY})
  message(FATAL_ERROR "The runtime must call no libc function, but this compiler made it use: ${imports}. "
    "Leave out the flag that does so, or define it in src/runtime/arch/libc.c.")
endif()
