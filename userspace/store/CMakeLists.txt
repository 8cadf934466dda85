leakwatch_layer(store USES model codec judge PkgConfig::sqlite3)
