#include "core/site/network_folder.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "core/base/files.h"

namespace lintel {
namespace {

constexpr uint32_t kFuseMagic = 0x65735546;

// FUSE serves local disks too, and only the mount table has the name of the program behind it.
std::string MountTypeOf(dev_t device) {
  const std::string wanted = fmt::format("{}:{}", major(device), minor(device));
  std::ifstream table("/proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    std::string field;
    if (!(fields >> field >> field >> field) || field != wanted) continue;
    while (fields >> field && field != "-") continue;
    if (fields >> field) return field;
  }
  return "";
}

// The name of the folder's network file system. Empty if the folder is local.
absl::StatusOr<std::string> NetworkFileSystemOf(const std::filesystem::path& folder) {
  static const std::map<uint32_t, const char*> by_magic = {
      {0x6969, "NFS"},        {0x517B, "SMB"},      {0xFF534D42, "SMB"},    {0xFE534D42, "SMB"},
      {0x00C36400, "CephFS"}, {0x5346414F, "AFS"},  {0x6B414653, "AFS"},    {0x01161970, "GFS2"},
      {0x7461636F, "OCFS2"},  {0x47504653, "GPFS"}, {0x0BD00BD0, "Lustre"},
  };
  static const std::set<std::string> by_name = {
      "fuse.sshfs",   "fuse.glusterfs", "fuse.ceph-fuse", "fuse.rclone",    "fuse.s3fs",
      "fuse.gcsfuse", "fuse.blobfuse2", "fuse.juicefs",   "fuse.seaweedfs", "fuse.gvfsd-fuse",
  };
  struct statfs system{};
  struct stat status{};
  if (statfs(folder.c_str(), &system) != 0 || stat(folder.c_str(), &status) != 0) {
    return FileError("open", folder);
  }
  const auto magic = static_cast<uint32_t>(system.f_type);
  if (magic != kFuseMagic) return by_magic.contains(magic) ? by_magic.at(magic) : "";
  const std::string type = MountTypeOf(status.st_dev);
  return by_name.contains(type) ? type : "";
}

}  // namespace

absl::Status CheckNotOnNetwork(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::string type, NetworkFileSystemOf(folder));
  if (type.empty()) return absl::OkStatus();
  return FailedPrecondition(
      "STORE_ON_NETWORK",
      fmt::format("{} is on a network file system ({}), where SQLite can lose writes. Copy the "
                  "whole folder to a local disk and give that as --data-dir, or use PostgreSQL "
                  "with --store. Nothing was changed.",
                  folder.string(), type));
}

}  // namespace lintel
