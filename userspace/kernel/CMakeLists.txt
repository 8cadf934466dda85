leakwatch_layer(kernel USES model bpf_probes PkgConfig::libcap)
