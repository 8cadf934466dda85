leakwatch_layer(container_api USES model codec kernel PkgConfig::libcurl)
