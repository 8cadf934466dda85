leakwatch_layer(codec USES model nlohmann_json::nlohmann_json)
