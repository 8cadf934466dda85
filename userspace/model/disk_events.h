#pragma once

#include <array>
#include <vector>

#include "model/left_file.h"

// The events that tell of files, and of the disks that they fill. A tmpfs counts as a disk here.
namespace leakwatch {

// Paths are raw bytes, as the process's mount namespace has them. Devices are as the kernel numbers them.
struct FileCreated {
  enum class By { open, mkdir, rename };

  std::string path;
  By by = By::open;
  std::uint32_t device = 0;  // only open tells this and the inode
  std::uint64_t inode = 0;
  std::uint32_t mount_namespace = 0;
};

// A fault is a write to a mapped file. The kernel refuses it with SIGBUS, and the others with ENOSPC.
enum class SpaceUse { write, create, fault };
constexpr auto names(SpaceUse) { return std::array{"write", "create", "fault"}; }

struct SpaceRefused {
  std::string path;
  SpaceUse use = SpaceUse::write;
  std::uint32_t device = 0;  // 0 where the file does not exist
  std::uint32_t mount_namespace = 0;
};

// The rest come from the agent's own readings. Their `tests` are places in the run's table of tests.

struct DiskUsage {
  std::string mount;  // empty if it could not be found
  bool is_tmpfs = false;
  Bytes total_bytes = 0;
  Bytes free_bytes = 0;
  std::int64_t total_inodes = 0;  // 0 where there is no limit
  std::int64_t free_inodes = 0;
};

// What one test, or one earlier run, has on a disk under one name.
struct DiskShare {
  std::string path;  // or of the file in it that takes most of the room
  bool is_folder = false;
  std::int64_t count = 0;  // of files and folders
  Bytes bytes = 0;
  std::vector<int> tests;
  std::string earlier_run;  // its id, if the share is not this run's
  std::string earlier_test;
};

struct DiskRefusal {
  std::string path;
  SpaceUse use = SpaceUse::write;
  int pid = 0;
  std::vector<int> tests;
};

// A disk just after it refused the run.
struct DiskFilled {
  DiskUsage disk;
  std::vector<DiskRefusal> refusals;
  std::vector<DiskShare> shares;  // the largest; none if they were measured a moment ago
};

struct MeasuredFile {
  LeftFile file;
  std::vector<int> tests;
  bool is_in_tmpfs = false;
};

// It follows RunEnded.
struct FilesLeft {
  std::vector<MeasuredFile> files;  // a batch of them
  std::int64_t unfollowed = 0;      // files and folders that a bound kept from being followed or measured
};

// A disk on which the run creates files. It comes twice a second, for the alerts.
struct DiskSampled {
  DiskUsage disk;
  std::uint32_t device = 0;
  std::vector<DiskShare> shares;  // as last measured, which is only once the disk is nearly full
};

}  // namespace leakwatch
