leakwatch_layer(model USES fmt::fmt tl::expected)
target_compile_definitions(model PRIVATE LEAKWATCH_VERSION="${PROJECT_VERSION}")
