# Each folder under userspace/ is one library, and its headers are included as "folder/name.h".

function(leakwatch_add_layers)
  foreach(layer ${ARGN})
    add_subdirectory(userspace/${layer})
  endforeach()
endfunction()

# leakwatch_layer(NAME USES target...) builds every source below the current folder, but main.cc.
function(leakwatch_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/userspace)
  target_link_libraries(${name} PUBLIC ${arg_USES})
  leakwatch_use_library_headers(${name})
endfunction()

function(leakwatch_use_library_headers target)
  if(LEAKWATCH_QUICK)
    target_precompile_headers(${target} REUSE_FROM library_headers)
  endif()
endfunction()
