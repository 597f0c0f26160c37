// See watch.c.
    .text
    .globl call_returning_through
    .hidden call_returning_through
    .type call_returning_through, @function
call_returning_through:
    lea 1f(%rip), %rax
    push %rax
    push %rcx
    jmp *%rdx
1:  ret
    .size call_returning_through, . - call_returning_through

    .section .note.GNU-stack, "", @progbits
