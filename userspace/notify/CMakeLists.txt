leakwatch_layer(notify USES model codec PkgConfig::libcurl Threads::Threads)
