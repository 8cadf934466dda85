leakwatch_layer(agent USES model codec settings kernel host container_api basic engine symbolize store render recording
                      notify wire shared_store Threads::Threads)
