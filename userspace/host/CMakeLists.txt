leakwatch_layer(host USES model)
