#include "agent/ports/system.h"

#include "kernel/machine.h"

namespace leakwatch {

Nanos LoopClock::now() const { return monotonic_now(); }
double LoopClock::unix_now() const { return leakwatch::unix_now(); }

void LoopClock::tick_after(Nanos delay) {
  loop_.after(delay, [this, number = ++schedule_number_] {
    if (number == schedule_number_) tick_();
  });
}

ThisMachine::ThisMachine() : boot_id_(leakwatch::boot_id()) {}
std::string ThisMachine::host_name() const { return leakwatch::host_name(); }
std::string ThisMachine::new_id() { return random_id(10); }

}  // namespace leakwatch
