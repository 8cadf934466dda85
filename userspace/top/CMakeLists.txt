leakwatch_layer(top USES model codec kernel judge render wire PkgConfig::ncursesw Threads::Threads)
