leakwatch_layer(agent USES model codec settings kernel host engine symbolize store render recording notify wire
                      Threads::Threads)
