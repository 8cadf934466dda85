leakwatch_layer(shared_store USES model codec settings kernel judge store render PkgConfig::libcurl PkgConfig::libcrypto
                                  Threads::Threads)
