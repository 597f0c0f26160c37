#include "os/os.h"

#ifdef __x86_64__
#include "base/text.h"

#include <cpuid.h>
#include <gnu/libc-version.h>

// What levels 2, 3 and 4 each add: bits of CPUID's leaves 1 and 7, and the registers that the kernel must
// save.
static const struct {
    unsigned basic, extended, saved;
} levels[] = {
    {bit_CMPXCHG16B | bit_POPCNT | bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2, 0, 0},
    {bit_AVX | bit_F16C | bit_FMA | bit_MOVBE, bit_AVX2 | bit_BMI | bit_BMI2, 0x6},
    {0, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL, 0xe6},
};

// Not __builtin_cpu_supports(), whose constructor would cost every process several traps into a hypervisor.
unsigned shim_os_processor_level(void)
{
    unsigned basic = 0;
    unsigned extended = 0;
    unsigned saved = 0;
    unsigned unused = 0;
    if (shim_compare_versions(gnu_get_libc_version(), "2.33") < 0)
        return 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
    if (basic & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    unsigned count = 0;
    while (count < COUNT(levels) && !(levels[count].basic & ~basic) &&
           !(levels[count].extended & ~extended) && !(levels[count].saved & ~saved))
        count++;
    return count + 1;
}
#else
unsigned shim_os_processor_level(void)
{
    return 0;
}
#endif
