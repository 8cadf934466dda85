leakwatch_layer(symbolize USES model codec kernel PkgConfig::libdw PkgConfig::libelf)
target_include_directories(symbolize PUBLIC ${PROJECT_SOURCE_DIR})
