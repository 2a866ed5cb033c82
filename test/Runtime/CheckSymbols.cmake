# Fails unless FILE, as the program NM lists it, has a symbol that matches the pattern EXPECTED and
# none that matches FORBIDDEN.
execute_process(COMMAND ${NM} ${FILE} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "${EXPECTED}")
  message(FATAL_ERROR "${FILE} has no symbol that matches ${EXPECTED}")
endif()
if(symbols MATCHES "[^\n]*(${FORBIDDEN})[^\n]*")
  message(FATAL_ERROR "${FILE} has the symbol ${CMAKE_MATCH_0}")
endif()
