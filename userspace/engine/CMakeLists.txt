leakwatch_layer(engine USES model settings runners correlate judge spdlog::spdlog)
