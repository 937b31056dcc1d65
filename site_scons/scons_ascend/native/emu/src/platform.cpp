// Tells the toolkit's tiling library which chip it is for. Left alone, it would ask the driver.
//
// The link sends the calls of PlatformAscendCManager::PlatformAscendCManagerInit here, with --wrap.
// The real function is weak, so that a program which never asks needs no tiling library.
#define SCONS_ASCEND_INIT "_ZN16platform_ascendc22PlatformAscendCManager26PlatformAscendCManagerInitEPKc"

__attribute__((weak)) void* initialise_platform(const char* soc) __asm__("__real_" SCONS_ASCEND_INIT);

__attribute__((weak, visibility("hidden")))
void* initialise_for_soc(const char* soc) __asm__("__wrap_" SCONS_ASCEND_INIT);

void* initialise_for_soc(const char* soc) { return initialise_platform(soc ? soc : SCONS_ASCEND_SOC); }
