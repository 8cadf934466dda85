cmake_minimum_required(VERSION 3.25)
project(leakwatch VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Names the test that leaks, and alerts before the host swaps")

option(LEAKWATCH_TESTS "Build the unit tests" OFF)
option(LEAKWATCH_QUICK "Build as fast as possible, for editing and testing, with clang" OFF)
option(LEAKWATCH_FUZZ "Build the fuzz targets for libFuzzer, with clang" OFF)
set(LEAKWATCH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -fstack-protector-strong")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE "-Wl,-z,relro,-z,now")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Library headers dominate compile time, so the files of a layer are compiled together.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a layer together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers)
# CI keeps the code free of g++ 12's warnings. A newer compiler's own must not stop a user's build.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-error)
endif()
if(LEAKWATCH_SANITIZE)
  add_compile_options(-fsanitize=${LEAKWATCH_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${LEAKWATCH_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/embed.cmake)
if(LEAKWATCH_QUICK)
  include(cmake/quick.cmake)
endif()

add_subdirectory(bpf)

# Data flows one way: a layer may use only those that come before it.
leakwatch_add_layers(
  model codec settings kernel host container_api runners basic correlate judge engine symbolize store render recording
  notify wire shared_store agent top cli)

add_subdirectory(deploy)

if(LEAKWATCH_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(LEAKWATCH_TESTS OR LEAKWATCH_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
