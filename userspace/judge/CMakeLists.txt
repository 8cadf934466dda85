leakwatch_layer(judge USES model runners)
