leakwatch_layer(store USES model codec PkgConfig::sqlite3)
