#pragma once

#include "host/mount_roots.h"
#include "judge/findings/temporary_files.h"
#include "model/event.h"
#include "model/made_file.h"

// The readings of a run's files and disks. Each works on its own copy of what is known, and blocks.
namespace leakwatch {

struct RunFiles {
  Run run;
  MountRoots roots;
  std::optional<std::vector<MadeFile>> made;  // absent where the reading is not to measure them
};

struct PendingRefusal {
  SpaceRefused refused;
  int pid = 0;
  std::vector<int> tests;
};

// A DiskFilled for each disk among the refusals.
std::vector<Event::What> read_full_disks(RunFiles files, const std::vector<PendingRefusal>& refusals,
                                         const std::string& store_directory);

// A DiskSampled for the disk of each of `examples`.
std::vector<DiskSampled> sample_disks(RunFiles files, const std::vector<FileCreated>& examples);

// What the run's tests have left in temporary places. `inodes` are those of all the files that it made.
FilesLeft read_files_left(RunFiles files, const TemporaryPlaces& places, std::vector<std::uint64_t> inodes);

}  // namespace leakwatch
