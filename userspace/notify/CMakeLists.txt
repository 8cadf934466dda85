leakwatch_layer(notify USES model codec settings kernel PkgConfig::libcurl PkgConfig::prometheus-cpp-pull Threads::Threads)
