leakwatch_layer(kernel USES model bpf_probes PkgConfig::libcap PkgConfig::libelf ${CMAKE_DL_LIBS})
