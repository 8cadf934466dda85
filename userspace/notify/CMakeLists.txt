leakwatch_layer(notify USES model codec settings PkgConfig::libcurl PkgConfig::prometheus-cpp-pull Threads::Threads)
