#include "runners/conventions.h"

namespace leakwatch {

Conventions ruby_conventions() {
  return {.helpers = {{"spring server*"}, {"spring app*"}},
          .runner_frames = {{"*/lib/minitest.rb"},
                            {"*/lib/minitest/*"},
                            {"*/lib/rspec/*"},
                            {"*/lib/test/unit*"},
                            {"*/bin/rspec"},
                            {"*/exe/rspec"},
                            {"*/ruby/adapter/*"}},
          .library_frames = {{"*/gems/*"}, {"*/vendor_ruby/*"}},
          .runtime_frames = {{"*/lib/ruby/*"}, {"*/libruby*"}, {"*/bin/ruby*"}, {"<internal:*"}},
          .advice = {{"file *", "Give File.open or Tempfile.create a block, which closes the file."},
                     {"process *", "Call Process.kill and then Process.wait, in an `ensure`."},
                     {"zombie *", "Call Process.wait or Process.detach."}}};
}

}  // namespace leakwatch
