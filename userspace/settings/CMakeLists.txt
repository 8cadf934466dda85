leakwatch_layer(settings USES model yaml-cpp)
