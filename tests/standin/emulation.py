"""A stand-in toolkit for run_mode=emu: headers in the device's dialect, the chips' files, and a tiling library."""

import platform
import subprocess

from .toolkit import install

#: The cube cores of each chip that the toolkit knows. Each has two vector cores.
CUBE_CORES = {"Ascend910B1": 24, "Ascend910B3": 20}

PLATFORM_HEADER = """\
#pragma once
namespace platform_ascendc {
struct PlatformAscendC {
    const char* soc;
};
class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance(const char* soc = nullptr) {
        if (!platformInfo) PlatformAscendCManagerInit(soc);
        return platformInfo;
    }
private:
    static PlatformAscendC* platformInfo;
    static PlatformAscendC* PlatformAscendCManagerInit(const char* soc);
};
}
"""

# With no name of a SoC, the real library asks the driver, and fails where there is none.
PLATFORM_SOURCE = """
namespace platform_ascendc {
PlatformAscendC* PlatformAscendCManager::platformInfo;
PlatformAscendC* PlatformAscendCManager::PlatformAscendCManagerInit(const char* soc) {
    return platformInfo = soc ? new PlatformAscendC{soc} : nullptr;
}
}
"""


def install_for_emulation(root):
    toolkit = install(root, headers="dialect")
    chips = root / f"{platform.machine()}-linux/data/platform_config"
    chips.mkdir(parents=True)
    for chip, cores in CUBE_CORES.items():
        counts = f"cube_core_cnt={cores}\nvector_core_cnt={2 * cores}\nl2_size=201326592\n"
        (chips / f"{chip}.ini").write_text(f"# A chip.\n[version]\nSoC_version={chip}\n[SoCInfo]\n{counts}")

    header = root / "include/tiling/platform/platform_ascendc.h"
    header.parent.mkdir(parents=True)
    header.write_text(PLATFORM_HEADER)
    (root / "platform.cpp").write_text(f'#include "{header}"\n{PLATFORM_SOURCE}')
    subprocess.run(["c++", "-c", "-fPIC", "platform.cpp"], cwd=root, check=True)
    subprocess.run(["ar", "qcs", "lib64/libtiling_api.a", "platform.o"], cwd=root, check=True)
    return toolkit
