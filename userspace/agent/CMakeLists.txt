leakwatch_layer(agent USES model codec settings kernel host basic engine symbolize store render recording notify wire
                      shared_store Threads::Threads)
