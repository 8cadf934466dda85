leakwatch_layer(render USES model codec)
