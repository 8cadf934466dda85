leakwatch_layer(basic USES model kernel host runners)
