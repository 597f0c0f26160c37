// See watch.c. The instructions pop a frame, and may check the signature of its return address.
#define BTI_C hint 34
#define PACIASP hint 25

    .text
    .balign 4
    .globl call_returning_through
    .hidden call_returning_through
    .type call_returning_through, %function
call_returning_through:
    BTI_C
    stp x29, x30, [sp, -16]!
    adr x30, 2f
    ldr w4, [x3, 4]
    movz w5, 0x23bf
    movk w5, 0xd503, lsl 16
    cmp w4, w5
    b.ne 1f
    PACIASP
1:  stp x29, x30, [sp, -16]!
    mov x30, x3
    mov x16, x2
    br x16
2:  ldp x29, x30, [sp], 16
    ret
    .size call_returning_through, . - call_returning_through

// Says that this object has its landing pads.
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 1, 0

    .section .note.GNU-stack, "", %progbits
