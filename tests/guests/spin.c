/* Runs a loop of as many instructions as its argument says, on Arm and RISC-V. */
#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned long laps = argc > 1 ? strtoul(argv[1], NULL, 10) / 2 : 1;
#ifdef __riscv
    __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(laps));
#else
    __asm__ volatile("1: subs %0, %0, #1; bne 1b" : "+r"(laps) : : "cc");
#endif
    return 0;
}
