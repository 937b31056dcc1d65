// Questions about the chip. The answers come with each call, from the toolchain file.
#pragma once

#include "c_api.h"
#include "types.h"

namespace fe {

class PlatFormInfos {
public:
    explicit PlatFormInfos(const scons_ascend_platform& chip) : chip(chip) {}

    uint32_t GetCoreNum() const { return chip.vector_cores; }

    const scons_ascend_platform chip;
};

}  // namespace fe

enum class NpuArch : uint32_t { DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510 };

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB };

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_95 = ASCEND950,
    ASCEND910_93 = 12,
    RESERVED_VERSION = 99999,
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

    // Where cube and vector cores are apart, this counts the vector cores.
    uint32_t GetCoreNum() const { return chip().vector_cores; }
    uint32_t GetCoreNumAic() const { return chip().cube_cores; }
    uint32_t GetCoreNumAiv() const { return chip().vector_cores; }
    uint32_t GetLibApiWorkSpaceSize() const { return chip().system_workspace_size; }
    SocVersion GetSocVersion() const { return static_cast<SocVersion>(chip().soc_version); }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(chip().npu_arch); }

    void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const {
        switch (memory) {
            case CoreMemType::L0_A: size = chip().l0a_size; break;
            case CoreMemType::L0_B: size = chip().l0b_size; break;
            case CoreMemType::L0_C: size = chip().l0c_size; break;
            case CoreMemType::L1: size = chip().l1_size; break;
            case CoreMemType::L2: size = chip().l2_size; break;
            case CoreMemType::UB: size = chip().ub_size; break;
        }
    }

    // The blocks of a mixed kernel whose vector work has `slices` parts. A block has one cube core.
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        if (cube_cores == 0 || vector_cores < cube_cores) return slices;
        const uint32_t slices_per_block = vector_cores / cube_cores;
        return (slices + slices_per_block - 1) / slices_per_block;
    }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        return CalcTschBlockDim(slices, cube_cores, vector_cores);
    }

private:
    const scons_ascend_platform& chip() const { return platform_->chip; }

    fe::PlatFormInfos* platform_;
};

}  // namespace platform_ascendc
