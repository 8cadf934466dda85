leakwatch_layer(cli USES agent top CLI11::CLI11)

add_executable(leakwatch main.cc)
target_link_libraries(leakwatch PRIVATE cli)
set_target_properties(leakwatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
