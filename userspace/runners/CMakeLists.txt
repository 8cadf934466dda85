find_file(ASM_JAR asm.jar PATHS /usr/share/java REQUIRED)

leakwatch_layer(runners USES model kernel nlohmann_json::nlohmann_json)

file(GLOB_RECURSE adapter_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER adapter_files INCLUDE REGEX "^[^/]+/adapter/")
list(FILTER adapter_files EXCLUDE REGEX "__pycache__")
leakwatch_embed(runners adapter_files FILES ${adapter_files} jvm/adapter/asm.jar=${ASM_JAR})
