//===- LinuxTest.cpp - The default thread count on Linux ------------------===//

#ifdef __linux__

#include "../../lib/Runtime/System/CpuQuota.h"
#include "poolir/Runtime/poolrt.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <sched.h>

namespace {

TEST(DefaultThreads, FollowTheAffinityMask) {
  cpu_set_t all, one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  for (const cpu_set_t &mask : {one, all}) {
    ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    poolrt_set_num_threads(0);
    EXPECT_EQ(poolrt_get_num_threads(),
              std::min<long>(CPU_COUNT(&mask), poolir::rt::readCpuQuota()));
  }
}

/// A made-up process folder, with control groups mounted beside it.
class CpuQuota : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(folder.data())); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void addLine(const std::string &name, const std::string &line) {
    std::filesystem::path path = folder + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::app) << line << "\n";
  }
  void mount(const std::string &root, const std::string &name,
             const std::string &tail) {
    addLine("mountinfo", "37 36 0:33 " + root + " " + folder + "/" + name +
                             " rw shared:9 - " + tail);
  }
  long quota() { return poolir::rt::readCpuQuota(folder.c_str()); }

  std::string folder = testing::TempDir() + "quota-XXXXXX";
};

TEST_F(CpuQuota, Version2TakesTheLeastOfTheAncestors) {
  addLine("cgroup", "0::/pod/job/task");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  addLine("unified/pod/job/task/cpu.max", "max 100000");
  addLine("unified/other/cpu.max", "100000 100000");
  EXPECT_EQ(quota(), poolir::rt::kNoQuota);
  addLine("unified/pod/job/cpu.max", "800000 100000");
  EXPECT_EQ(quota(), 8);
  addLine("unified/pod/cpu.max", "125000 50000");
  EXPECT_EQ(quota(), 3);
  addLine("unified/cpu.max", "1000 100000");
  EXPECT_EQ(quota(), 1);
}

TEST_F(CpuQuota, Version1InAContainerThatSeesPartOfTheHierarchy) {
  addLine("cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc/job\n0::/");
  mount("/", "cpuset", "cgroup cgroup rw,cpuset");
  mount("/docker/abc", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  addLine("cpuset/cpu.max", "1 1");
  addLine("cpu/job/cpu.cfs_quota_us", "-1");
  addLine("cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota(), poolir::rt::kNoQuota);
  addLine("cpu/cpu.cfs_quota_us", "200000");
  addLine("cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota(), 2);
}

TEST_F(CpuQuota, OnlyMountinfoEscapesNames) {
  addLine("cgroup", R"(0::/my\x2dpod 1/job\040)");
  mount(R"(/my\134x2dpod\0401)", R"(a\040-\0401\011\012\134040)",
        "cgroup2 cgroup2 rw");
  addLine("a - 1\t\n\\040/job\\040/cpu.max", "300000 100000");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CpuQuota, AMountOfAGroupWithASimilarNameIsNotOurs) {
  addLine("cgroup", "0::/job1");
  mount("/job", "unified", "cgroup2 cgroup2 rw");
  addLine("unified1/cpu.max", "100000 100000");
  EXPECT_EQ(quota(), poolir::rt::kNoQuota);
}

TEST_F(CpuQuota, MissingAndMalformedFilesMeanNone) {
  EXPECT_EQ(quota(), poolir::rt::kNoQuota);
  addLine("cgroup", "\nnonsense\n1:cpu\n0::/");
  addLine("mountinfo", "\n1 2\n - cgroup2\n - cgroup2 none rw");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  addLine("unified/cpu.max", "100000 0");
  EXPECT_EQ(quota(), poolir::rt::kNoQuota);
}

} // namespace

#endif
