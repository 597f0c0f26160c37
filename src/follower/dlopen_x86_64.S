// dlopen takes its caller from the return address, for that caller's run path and $ORIGIN. So this prepares in a
// function that returns, and then jumps.
    .text
    .globl dlopen
    .type dlopen, @function
dlopen:
    .cfi_startproc
    mov (%rsp), %rdx
    push %rsi
    .cfi_adjust_cfa_offset 8
    call prepare_dlopen
    pop %rsi
    .cfi_adjust_cfa_offset -8
    mov %rax, %rdi
    jmp *%rdx
    .cfi_endproc
    .size dlopen, . - dlopen

    .section .note.GNU-stack, "", @progbits
