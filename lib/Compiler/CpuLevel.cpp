//===- CpuLevel.cpp - Asking a system what its CPU runs -------------------===//

#include "Compiler/Dispatch.h"
#include "Compiler/Machine.h"

using namespace llvm;

/// The levels are those of the x86-64 psABI. Wide registers also need the
/// operating system to save them, which xgetbv tells once OSXSAVE is set.
constexpr StringLiteral kX86Level = R"(
define internal i1 @pool.has_all(i32 %bits, i32 %wanted) nounwind {
  %present = and i32 %bits, %wanted
  %result = icmp eq i32 %present, %wanted
  ret i1 %result
}
define internal {i32, i32, i32, i32} @pool.cpuid(i32 %leaf) nounwind {
  %result = call {i32, i32, i32, i32} asm sideeffect "cpuid",
      "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 %leaf, i32 0)
  ret {i32, i32, i32, i32} %result
}
define internal i32 @pool.find_level() nounwind {
v1:
  %leaf1 = call {i32, i32, i32, i32} @pool.cpuid(i32 1)
  %basic = extractvalue {i32, i32, i32, i32} %leaf1, 2
  %leafExtended = call {i32, i32, i32, i32} @pool.cpuid(i32 u0x80000001)
  %extended = extractvalue {i32, i32, i32, i32} %leafExtended, 2
  ; SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT; LAHF.
  %hasSse4 = call i1 @pool.has_all(i32 %basic, i32 u0x00982201)
  %hasLahf = call i1 @pool.has_all(i32 %extended, i32 1)
  %isV2 = and i1 %hasSse4, %hasLahf
  br i1 %isV2, label %v2, label %done
v2:
  ; FMA, MOVBE, XSAVE, OSXSAVE, AVX and F16C; LZCNT.
  %hasAvx = call i1 @pool.has_all(i32 %basic, i32 u0x3C401000)
  %hasLzcnt = call i1 @pool.has_all(i32 %extended, i32 u0x20)
  %leaf0 = call {i32, i32, i32, i32} @pool.cpuid(i32 0)
  %lastLeaf = extractvalue {i32, i32, i32, i32} %leaf0, 0
  %hasLeaf7 = icmp uge i32 %lastLeaf, 7
  %hasBoth = and i1 %hasAvx, %hasLzcnt
  %mayBeV3 = and i1 %hasBoth, %hasLeaf7
  br i1 %mayBeV3, label %avx, label %done
avx:
  %leaf7 = call {i32, i32, i32, i32} @pool.cpuid(i32 7)
  %newer = extractvalue {i32, i32, i32, i32} %leaf7, 1
  %saved = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  ; BMI1, AVX2 and BMI2; the XMM and YMM registers.
  %hasAvx2 = call i1 @pool.has_all(i32 %newer, i32 u0x128)
  %savesYmm = call i1 @pool.has_all(i32 %saved, i32 6)
  %isV3 = and i1 %hasAvx2, %savesYmm
  br i1 %isV3, label %v3, label %done
v3:
  ; AVX-512 F, DQ, CD, BW and VL; the mask and ZMM registers.
  %hasAvx512 = call i1 @pool.has_all(i32 %newer, i32 u0xD0030000)
  %savesZmm = call i1 @pool.has_all(i32 %saved, i32 u0xE0)
  %isV4 = and i1 %hasAvx512, %savesZmm
  %top = select i1 %isV4, i32 4, i32 3
  br label %done
done:
  %level = phi i32 [1, %v1], [2, %v2], [2, %avx], [%top, %v3]
  ret i32 %level
})";

/// @pool.features gives FP16 and SVE in the bits 10 and 22, as Linux does.
/// SVE is taken only if its vectors are longer than
/// NEON's, since it is otherwise no faster.
constexpr StringLiteral kArmLevel = R"(
define internal i1 @pool.has_long_vectors() noinline nounwind
    "target-features"="+neon,+sve" {
  %scale = call i64 @llvm.vscale.i64()
  %isLong = icmp ugt i64 %scale, 1
  ret i1 %isLong
}
define internal i32 @pool.find_level() nounwind {
neon:
  %features = call i64 @pool.features()
  %halves = and i64 %features, u0x400
  %hasHalves = icmp ne i64 %halves, 0
  %fixed = select i1 %hasHalves, i32 2, i32 1
  %both = and i64 %features, u0x400400
  %hasSve = icmp eq i64 %both, u0x400400
  br i1 %hasSve, label %sve, label %done
sve:
  %isLong = call i1 @pool.has_long_vectors()
  %top = select i1 %isLong, i32 3, i32 2
  br label %done
done:
  %level = phi i32 [%fixed, %neon], [%top, %sve]
  ret i32 %level
})";

/// AT_HWCAP is 16.
constexpr StringLiteral kLinuxFeatures = R"(
declare i64 @getauxval(i64) nounwind
define internal i64 @pool.features() nounwind {
  %features = call i64 @getauxval(i64 16)
  ret i64 %features
})";

/// The two are PF_ARM_V82_FP16_INSTRUCTIONS_AVAILABLE and
/// PF_ARM_SVE_INSTRUCTIONS_AVAILABLE. An older Windows denies what it does not
/// know.
constexpr StringLiteral kWindowsFeatures = R"(
declare i32 @IsProcessorFeaturePresent(i32) nounwind
define internal i64 @pool.features() nounwind {
  %halves = call i32 @IsProcessorFeaturePresent(i32 67)
  %hasHalves = icmp ne i32 %halves, 0
  %sve = call i32 @IsProcessorFeaturePresent(i32 46)
  %hasSve = icmp ne i32 %sve, 0
  %low = select i1 %hasHalves, i64 u0x400, i64 0
  %high = select i1 %hasSve, i64 u0x400400, i64 0
  %features = or i64 %low, %high
  ret i64 %features
})";

/// A system that does not know the name leaves the answer 0.
constexpr StringLiteral kAppleLevel = R"(
@pool.query = private constant [26 x i8] c"hw.optional.arm.FEAT_FP16\00"
declare i32 @sysctlbyname(ptr, ptr, ptr, ptr, i64) nounwind
define internal i32 @pool.find_level() nounwind {
  %answer = alloca i32
  %size = alloca i64
  store i32 0, ptr %answer
  store i64 4, ptr %size
  call i32 @sysctlbyname(ptr @pool.query, ptr %answer, ptr %size, ptr null,
                         i64 0)
  %halves = load i32, ptr %answer
  %hasHalves = icmp ne i32 %halves, 0
  %level = select i1 %hasHalves, i32 2, i32 1
  ret i32 %level
})";

/// Without a system, the code is privileged and reads the CPU's own register.
/// Its bits 20 to 23 are 1 where vectors have FP16.
constexpr StringLiteral kBareLevel = R"(
define internal i32 @pool.find_level() nounwind {
  %features = call i64 asm sideeffect "mrs $0, ID_AA64PFR0_EL1", "=r"()
  %vectors = and i64 %features, u0xF00000
  %hasHalves = icmp eq i64 %vectors, u0x100000
  %level = select i1 %hasHalves, i32 2, i32 1
  ret i32 %level
})";

unsigned poolir::mostArmLevel(const Triple &system) {
  if (system.isOSLinux() || system.isOSWindows())
    return 3;
  return system.isOSDarwin() || system.isOSUnknown() ? 2 : 1;
}

void poolir::addLevelFinder(Module &module) {
  const Triple &triple = module.getTargetTriple();
  if (triple.isX86())
    return addDefinitions(module, kX86Level);
  if (mostArmLevel(triple) < 3)
    return addDefinitions(module,
                          triple.isOSDarwin() ? kAppleLevel : kBareLevel);
  addDefinitions(
      module,
      ((triple.isOSLinux() ? kLinuxFeatures : kWindowsFeatures) + kArmLevel)
          .str());
}
