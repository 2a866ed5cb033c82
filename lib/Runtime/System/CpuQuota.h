//===- CpuQuota.h - The CPU time that a container may use -------*- C++ -*-===//
//
// A container often sees all of the machine's cores, but may use only a few
// cores' worth of time. Threads beyond that get the whole process paused.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_SYSTEM_CPUQUOTA_H
#define POOLIR_LIB_RUNTIME_SYSTEM_CPUQUOTA_H

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace poolir::rt {

constexpr long kNoQuota = LONG_MAX;

namespace cgroup {

/// Calls `visit` on each line of a file, which may be missing.
template <typename Visit>
void forEachLine(const char *folder, const char *name, Visit visit) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
    return;
  FILE *file = fopen(path, "re");
  if (!file)
    return;
  char *line = nullptr;
  for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
    line[strcspn(line, "\n")] = '\0';
    visit(line);
  }
  free(line);
  fclose(file);
}

/// Whether a list with commas names the CPU controller.
inline bool namesCpu(char *list) {
  while (const char *item = strsep(&list, ","))
    if (strcmp(item, "cpu") == 0)
      return true;
  return false;
}

/// Restores a path of mountinfo in place. There a backslash and three octal
/// digits stand for each space, tab, newline and backslash.
inline void unescape(char *path) {
  char *to = path;
  for (const char *from = path; *from; ++to) {
    if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
      *to = static_cast<char>((from[1] - '0') << 6 | (from[2] - '0') << 3 |
                              (from[3] - '0'));
      from += 4;
    } else {
      *to = *from++;
    }
  }
  *to = '\0';
}

/// The quota of one group, rounded up to whole cores. Version 2 has the quota
/// and its period in one file, and version 1 in two.
inline long readQuota(const char *folder) {
  long quota = 0, period = 0;
  auto read = [&](const char *name, long &value) {
    forEachLine(folder, name, [&](char *line) {
      value = strtol(strsep(&line, " "), nullptr, 10);
      if (line)
        period = strtol(line, nullptr, 10);
    });
  };
  read("cpu.max", quota);
  read("cpu.cfs_quota_us", quota);
  read("cpu.cfs_period_us", period);
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kNoQuota;
}

/// The least quota of `group` and its ancestors in the mount that a line of
/// mountinfo describes, if that is the hierarchy of the group.
inline long readQuotas(const char *group, bool isVersion2, char *mount) {
  // "ID PARENT DEVICE ROOT MOUNTPOINT ... - TYPE SOURCE OPTIONS"
  char *tail = strstr(mount, " - ");
  auto field = [](char *&rest, int skipped) {
    while (skipped-- > 0)
      strsep(&rest, " ");
    return strsep(&rest, " ");
  };
  const char *type = field(tail, 2);
  char *options = field(tail, 1);
  char *root = field(mount, 3), *mountPoint = field(mount, 0);
  if (!options || !mountPoint ||
      strcmp(type, isVersion2 ? "cgroup2" : "cgroup") != 0 ||
      !(isVersion2 || namesCpu(options)))
    return kNoQuota;
  unescape(root);
  unescape(mountPoint);

  // A container may have only the part of the hierarchy from `root` down.
  size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
  if (strncmp(group, root, hidden) != 0 ||
      (group[hidden] != '/' && group[hidden] != '\0'))
    return kNoQuota;
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s", mountPoint, group + hidden) >=
      PATH_MAX)
    return kNoQuota;
  long least = readQuota(folder);
  while (char *slash = strrchr(folder + strlen(mountPoint), '/')) {
    *slash = '\0';
    least = std::min(least, readQuota(folder));
  }
  return least;
}

} // namespace cgroup

/// How many cores' worth of time the control groups allow the process that the
/// folder `process` describes, rounded up.
inline long readCpuQuota(const char *process = "/proc/self") {
  long least = kNoQuota;
  // "ID:CONTROLLERS:GROUP", where version 2 names no controllers.
  cgroup::forEachLine(process, "cgroup", [&](char *group) {
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    bool isVersion2 = group && *controllers == '\0';
    if (isVersion2 || (group && cgroup::namesCpu(controllers)))
      cgroup::forEachLine(process, "mountinfo", [&](char *mount) {
        least = std::min(least, cgroup::readQuotas(group, isVersion2, mount));
      });
  });
  return least;
}

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_SYSTEM_CPUQUOTA_H
