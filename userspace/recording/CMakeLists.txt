leakwatch_layer(recording USES model codec settings runners judge engine render)
