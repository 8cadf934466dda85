leakwatch_layer(wire USES model codec kernel judge store render)
