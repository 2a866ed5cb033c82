# Prints what the installed package answers to each request.
cmake_minimum_required(VERSION 3.25)
project(versions C CXX)

foreach(request 0.1 0.2 0.99 1.0)
  find_package(poolir ${request} QUIET)
  if(poolir_FOUND)
    message(STATUS "Asked for ${request}: poolir ${poolir_VERSION}")
  else()
    message(STATUS "Asked for ${request}: nothing")
  endif()
endforeach()
