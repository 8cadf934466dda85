leakwatch_layer(agent USES model codec settings kernel host runners correlate judge symbolize store render notify wire
                      PkgConfig::libsystemd spdlog::spdlog Threads::Threads)
