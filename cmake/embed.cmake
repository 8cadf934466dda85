# leakwatch_embed(TARGET FUNCTION FILES file...) compiles files into the program. Declare
#   std::span<const EmbeddedFile> FUNCTION();
# in namespace leakwatch to reach them. Each is named by its path as written here,
# or by NAME if it is written NAME=PATH.
function(leakwatch_embed target function)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FILES")
  set(index 0)
  foreach(file ${arg_FILES})
    string(REGEX REPLACE "^.*=" "" path ${file})
    string(REGEX REPLACE "=.*$" "" file ${file})
    get_filename_component(path ${path} ABSOLUTE)
    set(symbol ${function}_${index})
    # ccache does not read what .incbin names, so the source must change with the file.
    file(SHA256 ${path} digest)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    string(APPEND data
      "static_assert(true, \"${digest}\");\n"
      "asm(\".pushsection .rodata; ${symbol}: .incbin \\\"${path}\\\"; ${symbol}_end: .popsection\");\n"
      "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND table "    {\"${file}\", {${symbol}, ${symbol}_end}},\n")
    list(APPEND paths ${path})
    math(EXPR index "${index} + 1")
  endforeach()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "model/embedded.h"
@data@
namespace leakwatch {
std::span<const EmbeddedFile> @function@() {
  static const EmbeddedFile files[] = {
@table@  };
  return files;
}
}
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
