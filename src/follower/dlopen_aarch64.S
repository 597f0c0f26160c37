// As dlopen_x86_64.S.
#define BTI_C hint 34

    .text
    .globl dlopen
    .type dlopen, %function
    .balign 4
dlopen:
    .cfi_startproc
    BTI_C
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    str x1, [sp, 16]
    mov x2, x30
    bl prepare_dlopen
    mov x16, x1
    ldr x1, [sp, 16]
    ldp x29, x30, [sp], 32
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    br x16
    .cfi_endproc
    .size dlopen, . - dlopen

// Says that this object has its landing pads.
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 1, 0

    .section .note.GNU-stack, "", %progbits
