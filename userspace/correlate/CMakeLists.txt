leakwatch_layer(correlate USES model settings runners)
